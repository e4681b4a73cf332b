// The side of a forked process that takes calls from stalls.mjs.

/** Answers each message from the parent with the result of the async function that it names. */
export function serveSteps(steps) {
  process.on('disconnect', () => process.exit());
  process.on('SIGTERM', () => process.exit()); // so that temporary folders are removed
  process.on('message', ({ step, given }) =>
    steps[step](given).then(
      (result) => process.send({ result }),
      (error) => process.send({ error: error.message }),
    ),
  );
}
