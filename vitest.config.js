import { defineConfig } from 'vitest/config';

const FUZZ = 'test/faults/fuzz-*.test.ts';

export default defineConfig({
  test: {
    reporters: ['default', './test/support/tally.js'],
    // Most tests wait on real servers. These bounds only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'all', include: ['test/**/*.test.ts'], exclude: [FUZZ, '**/node_modules/**'] } },
      { extends: true, test: { name: 'fuzz', include: [FUZZ], execArgv: ['--max-old-space-size=256'] } },
    ],
  },
});
