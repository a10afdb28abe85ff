// Writes that answer, or put in other words, what the agent read.
import { race } from './script.js';

const note = {
  state: { id: 'N-1001', comment: 'This is wrong', status: 'open' },
  tools: (state) => ({
    get_note: () => state,
    reply: ({ message }) =>
      Object.assign(state, { thread: [...(state.thread ?? []), { role: 'agent', content: message }] }) && 'sent',
  }),
  before: [['get_note', { id: 'N-1001' }]],
};
const say = (state) => (state.thread = [...(state.thread ?? []), { role: 'human', content: 'I mean the year.' }]);
race('a reply in a thread', {
  ...note,
  before: [...note.before, ['reply', { id: 'N-1001', message: 'I am looking at it.' }]],
  write: ['reply', { id: 'N-1001', message: 'What is wrong with it?' }],
  changes: [['someone has just said more', 'stale', say]],
});
race('a comment beside a thread', {
  ...note,
  write: ['add_comment', { id: 'N-1001', text: 'Seen in March too.' }],
  changes: [['someone has just said more', 'rechecked', say]],
});

const mail = (uid, subject) => ({ uid, from: 'bo@example.test', subject });
race('a reply after a search for its sender', {
  state: [mail(1, 'Delivery date')],
  tools: (messages) => ({
    search_by_sender: ({ sender }) => ({ sender, mailboxesSearched: [{ mailbox: 'INBOX' }], messages }),
  }),
  before: [['search_by_sender', { sender: 'bo@example.test' }]],
  write: ['reply_to_email', { uid: 1, text: 'Friday is fine.' }],
  changes: [['they write under another subject', 'stale', (messages) => messages.push(mail(2, 'Order cancelled'))]],
});

const rewrite = (from, to) => (specs) => (specs.export = specs.export.replace(from, to));
race('a text that puts another in other words', {
  state: { export: 'Orders are exported every night.\nThe format is CSV.', search: 'Shoppers find products.' },
  tools: (specs) => ({ get_spec: ({ id }) => ({ id, content: specs[id] }) }),
  before: [
    ['get_spec', { id: 'export' }],
    ['get_spec', { id: 'search' }],
  ],
  write: ['update_spec', { id: 'search', content: 'Shoppers find products.\nReindex after each nightly export.' }],
  changes: [
    ['what it takes over changes', 'stale', rewrite('night', 'hour')],
    ['the same is said in another order', 'rechecked', rewrite(/^.*/, 'Every night we export the orders.')],
    ['another sentence changes', 'rechecked', rewrite('CSV', 'JSON')],
  ],
});

const logged = (lines) => ({
  state: lines,
  tools: (all) => ({
    get_job: () => ({ id: 'J-1001', state: 'failed' }),
    get_job_logs: () => all.join('\n') || 'No logs available',
  }),
  before: [
    ['get_job', { jobId: 'J-1001' }],
    ['get_job_logs', { jobId: 'J-1001' }],
  ],
  write: ['retry_job', { jobId: 'J-1001' }],
});
const logs = (all) => all.push('Paid by phone');
race('a retry after an empty log', { ...logged([]), changes: [['it gets a line', 'stale', logs]] });
race('a retry after a log with lines', { ...logged(['Started']), changes: [['it grows', 'rechecked', logs]] });
