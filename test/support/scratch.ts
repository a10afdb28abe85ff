import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

/** An empty folder that lasts as long as the current test. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'stillso-')));
  // A process that is about to end may still write there.
  onTestFinished(() => vi.waitFor(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }), 10_000));
  return folder;
}
