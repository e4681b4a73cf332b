// A bar chart as SVG.
const [WIDTH, LABELS, VALUES, ROW, TOP] = [720, 150, 190, 26, 48];

const escape = (text) => text.replace(/[<>&]/g, (c) => `&#${c.charCodeAt(0)};`);

/** `bars` are {label, value, note, ours}. */
export function barChart(title, bars) {
  const scale = (WIDTH - LABELS - VALUES) / Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ label, value, note, ours }, i) => {
    const [y, length] = [TOP + i * ROW, Math.max(1, Math.round(value * scale))];
    return [
      `<text x="${LABELS - 10}" y="${y + 14}" text-anchor="end">${escape(label)}</text>`,
      `<rect x="${LABELS}" y="${y}" width="${length}" height="19" rx="2" fill="${ours ? '#6741d9' : '#adb5bd'}"/>`,
      `<text x="${LABELS + length + 8}" y="${y + 14}">${escape(note)}</text>`,
    ].join('\n');
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${TOP + bars.length * ROW + 12}" font-family="sans-serif" font-size="13" fill="#212529">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="28" font-size="15" font-weight="bold">${escape(title)}</text>
${rows.join('\n')}
</svg>
`;
}
