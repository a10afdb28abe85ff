// Ends a process that takes too much memory or processor time. It watches from a thread of its own, since a test's
// timeout cannot stop a loop that never yields, and a cap on the heap does not count buffers.
const { writeSync } = require('node:fs');
const { isMainThread, Worker, workerData } = require('node:worker_threads');

const cpuMs = () => Math.round(process.cpuUsage().user / 1000);

/** Gives a function that starts the count of time anew. */
exports.watch = ({ memoryMiB, seconds }) => {
  const since = new Int32Array(new SharedArrayBuffer(4));
  const restart = () => void Atomics.store(since, 0, cpuMs());
  restart();
  new Worker(__filename, { workerData: { memoryMiB, seconds, since }, execArgv: [], env: {} }).unref();
  return restart;
};

function end(reason) {
  writeSync(2, `watchdog: ${reason}\n`);
  process.kill(process.pid, 'SIGKILL');
}

if (!isMainThread) {
  const { memoryMiB, seconds, since } = workerData;
  setInterval(() => {
    if (process.memoryUsage.rss() > memoryMiB * 2 ** 20) end(`more than ${memoryMiB} MiB of memory`);
    if (cpuMs() - Atomics.load(since, 0) > seconds * 1000) end(`more than ${seconds} s of processor time`);
  }, 20);
}
