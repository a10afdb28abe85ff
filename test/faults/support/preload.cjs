// Loaded into a guard before its own code. The files in STILLSO_TEST_FAULTS say what is wrong with its machine.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

// The server that the guard starts has none of these faults.
delete process.env.NODE_OPTIONS;

const setting = (name) => Number(readFileSync(join(process.env.STILLSO_TEST_FAULTS, name), 'utf8'));

const realNow = Date.now;
Date.now = () => realNow() + setting('clock');
if (setting('stopped')) {
  const report = join(process.env.STILLSO_TEST_FAULTS, `seen-${process.pid}`);
  require('./stopped-clock.cjs')(setting('stopped'), () => setting('clock'), report);
}
if (setting('memory')) require('./watchdog.cjs').watch({ memoryMiB: setting('memory'), seconds: 30 });

const failingCommits = (Database) =>
  class extends Database {
    #writing = false;

    prepare(text) {
      const statement = super.prepare(text);
      if (!/^(BEGIN|COMMIT)/.test(text)) return statement;
      const run = () => {
        const errcode = text === 'COMMIT' && this.#writing ? setting('sqlite') : 0;
        if (errcode) throw Object.assign(new Error(`SQLite error ${errcode}`), { errcode });
        this.#writing = text === 'BEGIN IMMEDIATE';
        return statement.run();
      };
      return { run };
    }
  };

const DatabaseSync = failingCommits(require('@photostructure/sqlite').DatabaseSync);
require.cache[require.resolve('@photostructure/sqlite')].exports = { DatabaseSync };
if (process.versions.sqlite) {
  const builtIn = require('node:sqlite');
  builtIn.DatabaseSync = failingCommits(builtIn.DatabaseSync);
}
