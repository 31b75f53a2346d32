/**
 * A function that runs `work`, but never twice at once. Any number of calls meanwhile lead to one more run, so dragging
 * a slider queues nothing. `work` is given a function that says whether such a call is waiting.
 */
export function latestOnly(work) {
  let isRunning = false;
  let isOutdated = false;
  return async () => {
    isOutdated = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isOutdated) {
        isOutdated = false;
        await work(() => isOutdated);
      }
    } finally {
      isRunning = false;
    }
  };
}
