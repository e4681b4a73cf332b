// A peer that speaks NNG's REP protocol, for replies that a real daemon cannot be made to give.
import { once } from 'node:events';
import net from 'node:net';

const GREETING = Buffer.from('0053500000310000', 'hex');
const SIZE_BYTES = 8;
const ID_BYTES = 4;

/** `answer(request)` gives a result, or nothing to stay silent. Gives the peer's address. */
export async function startReplier(t, answer, { greets = () => true } = {}) {
  const server = net.createServer((socket) => {
    let heard = Buffer.alloc(0);
    let at = GREETING.length;
    socket.on('error', () => {});
    socket.on('data', (bytes) => {
      heard = Buffer.concat([heard, bytes]);
      while (heard.length >= at + SIZE_BYTES) {
        const end = at + SIZE_BYTES + Number(heard.readBigUInt64BE(at));
        if (heard.length < end) return;
        const message = heard.subarray(at + SIZE_BYTES, (at = end));
        const result = answer(JSON.parse(message.subarray(ID_BYTES)));
        if (!result) continue;
        const body = Buffer.from(JSON.stringify({ result }));
        const size = Buffer.alloc(SIZE_BYTES);
        size.writeBigUInt64BE(BigInt(ID_BYTES + body.length));
        socket.write(Buffer.concat([size, message.subarray(0, ID_BYTES), body]));
      }
    });
    if (greets()) socket.write(GREETING);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `tcp://127.0.0.1:${server.address().port}`;
}
