// Makes a fresh clone ready: installs, then builds. Each script reads its own flags.
await import('./install.js');
await import('./build.js');
