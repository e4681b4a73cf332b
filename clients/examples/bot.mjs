// A bot that waves, follows the wave in a stream, and smiles when it is over.
//
//   node clients/examples/bot.mjs [URL [AVATAR]]
import { connect } from '../js/src/index.js'; // in your own project: 'anima-client'

const [url, avatar = 'demo'] = process.argv.slice(2);
const anima = connect(url, { token: process.env.ANIMA_TOKEN });
const stream = anima.stream(avatar, { rate: 20 });

/** @returns {Promise<import('../js/src/index.js').AnimaEvent>} */
function endOfWave() {
  return new Promise((resolve, reject) => {
    stream.on('error', reject);
    stream.on('event', (event) => {
      if (event.event === 'stream.reset') reject(new Error('the daemon lost track of the wave'));
      if (event.reason === 'restored') resolve(event); // the wave has died with a cluster's node
      if (event.motion !== 'Wave/0') return;
      console.log(`${event.event} at tick ${event.tick}`);
      if (event.event === 'motion.finished' || event.event === 'motion.interrupted') resolve(event);
    });
  });
}

try {
  // Calls go in order, so the stream is open before the wave starts.
  await Promise.all([endOfWave(), anima.call('motion.play', { avatar, motion: 'Wave' })]);
  console.log(`the head is at ${stream.poses.get(avatar)?.params.ParamAngleZ.toFixed(1)} degrees`);
  await anima.call('expression.set', { avatar, expression: 'smile', duration: 3 });
} catch (error) {
  console.error(`bot: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  anima.close();
}
