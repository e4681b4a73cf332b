// Draws the room from above. The address may give ?daemon=URL&name=NAME.
import { connect } from '../../js/src/index.js';
import { anywhere, NEAR, Player, ROOM_SIZE } from './player.mjs';

const query = new URLSearchParams(location.search);
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const status = /** @type {HTMLElement} */ (document.querySelector('output'));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
const anima = connect(query.get('daemon') ?? 'http://127.0.0.1:7772');
const player = new Player(anima, query.get('name') ?? 'guest', anywhere());

/**
 * @param {string} colour
 * @param {[x: number, y: number, width: number, height: number]} shape
 */
function oval(colour, ...shape) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(...shape, 0, 0, 2 * Math.PI);
  pen.fill();
}

/** @param {import('../../js/src/index.js').Pose} pose */
function drawFace({ avatar, place, params }) {
  if (!place) return;
  const mine = avatar === player.avatar;
  const turn = params.ParamAngleX / 150;
  pen.save();
  pen.translate(place.x, place.y);
  if (mine) oval('#2a9d8f22', 0, 0, NEAR, NEAR);
  pen.rotate((params.ParamAngleZ * Math.PI) / 180);
  oval(mine ? '#f4a261' : player.near.includes(avatar) ? '#8fd3c7' : '#c5c9d3', 0, 0, 0.7, 0.7);
  oval('#223', turn - 0.25, -0.1, 0.09, 0.02 + 0.13 * params.ParamEyeROpen);
  oval('#223', turn + 0.25, -0.1, 0.09, 0.02 + 0.13 * params.ParamEyeLOpen);
  oval('#223', turn, 0.3, 0.15, 0.03 + 0.15 * params.ParamMouthOpenY);
  pen.restore();
}

/** @param {number} now */
function draw(now) {
  const pixelsPerMetre = canvas.width / ROOM_SIZE;
  pen.setTransform(pixelsPerMetre, 0, 0, pixelsPerMetre, 0, 0);
  pen.clearRect(0, 0, ROOM_SIZE, ROOM_SIZE);
  const poses = player.stream.update(now);
  poses.forEach(drawFace);
  const text = anima.state === 'open' ? `${poses.size} in the room` : `${anima.state}…`;
  if (status.textContent !== text) status.textContent = text;
  requestAnimationFrame(draw);
}

canvas.addEventListener('click', ({ offsetX, offsetY }) => {
  const metresPerPixel = ROOM_SIZE / canvas.clientWidth;
  player.walkTo({ x: offsetX * metresPerPixel, y: offsetY * metresPerPixel });
});
document.querySelector('button')?.addEventListener('click', () => player.wave());
requestAnimationFrame(draw);
