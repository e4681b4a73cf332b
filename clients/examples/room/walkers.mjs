// Fills the room with players who wander about, until it is stopped.
//
//   node clients/examples/room/walkers.mjs [URL [COUNT]]
import { connect } from '../../js/src/index.js';
import { anywhere, Player } from './player.mjs';

const STROLL_MS = 4000;
const [url, count = '8'] = process.argv.slice(2);

for (let i = 1; i <= Number(count); i++) {
  const anima = connect(url, { token: process.env.ANIMA_TOKEN });
  const player = new Player(anima, `walker${i}`, anywhere());
  setInterval(() => player.walkTo(anywhere()), STROLL_MS * (1 + Math.random()));
}
