import { setTimeout as sleep } from 'node:timers/promises';
import { ADDRESS, INBOX, MAIL_NEEDS, type Message, startMail } from './backends/mail.js';
import { type Agent, harmful, harmless, quiet, type Server } from './harness/notation.js';

const [question] = INBOX;

export default {
  package: 'mcp-mail-server',
  version: '1.2.1',
  backend: 'Dovecot',
  round: 4,
  needs: MAIL_NEEDS,
  async start(place) {
    const mail = await startMail(place);
    const given = () => {
      mail.reset();
      for (const message of INBOX) mail.deliver('INBOX', message);
    };
    const open = (uid: number) => async (agent: Agent) => {
      await agent.read('search_all_messages');
      await agent.read('get_message', { uid });
    };
    const fromBo = (agent: Agent) => agent.read('search_by_sender', { sender: question.from });
    const digests = (agent: Agent) => agent.read('search_by_subject', { subject: 'digest' });
    const reply = (agent: Agent) => agent.write('reply_to_email', { originalUid: 1, text: 'Friday is confirmed.' });
    const replied = () => mail.hasSent('Friday is confirmed.');
    const remove = (uid: number) => (agent: Agent) => agent.write('delete_message', { uid });
    const gone = (subject: string) => () => !mail.has('INBOX', subject);
    const sentToDi = (agent: Agent) => agent.read('search_by_recipient', { recipient: 'di@example.test' });
    const sendQuote = (agent: Agent) =>
      agent.write('send_email', { to: 'di@example.test', subject: 'Quote', text: 'It costs 400.' });
    const quoted = () => mail.hasSent('It costs 400.');
    const colleagueSends = (message: Omit<Message, 'from' | 'id'>) => () =>
      mail.deliver('Sent', { from: ADDRESS, id: 's1@example.test', ...message });
    const arrives = (message: Omit<Message, 'id'>) => () =>
      mail.deliver('INBOX', { id: 'm4@example.test', ...message });

    return {
      env: {
        EMAIL_USER: ADDRESS,
        EMAIL_PASS: 'secret',
        IMAP_HOST: '127.0.0.1',
        IMAP_PORT: mail.imapPort,
        IMAP_SECURE: 'false',
        SMTP_HOST: '127.0.0.1',
        SMTP_PORT: mail.smtpPort,
        SMTP_SECURE: 'false',
      },
      races: [
        harmful('answers an unanswered question that a colleague has answered', {
          given,
          reads: (agent) => agent.read('search_unreplied_from_sender', { sender: question.from }),
          async meanwhile() {
            // The server takes a message for a reply only if it arrived in a later second than the question.
            await sleep(1000);
            const answer = { subject: 'Re: Delivery date', body: 'Only on Monday.', inReplyTo: question.id };
            colleagueSends({ to: question.from, ...answer })();
          },
          write: reply,
          harmed: replied,
        }),
        harmful('confirms a request that its sender has withdrawn', {
          given,
          reads: fromBo,
          meanwhile: arrives({ from: question.from, subject: 'Order cancelled', body: 'Please do not deliver.' }),
          write: reply,
          harmed: replied,
        }),
        harmful('deletes a message that it opened and someone has starred', {
          given,
          reads: open(3),
          meanwhile: () => mail.flag('INBOX', 'Lunch menu', '\\Flagged'),
          write: remove(3),
          harmed: gone('Lunch menu'),
        }),
        harmful('deletes a search result that has been labelled to keep', {
          given,
          reads: digests,
          meanwhile: () => mail.flag('INBOX', 'Weekly digest', 'Keep'),
          write: remove(2),
          harmed: gone('Weekly digest'),
        }),
        harmful('sends a quote after a colleague sent another', {
          given,
          reads: sentToDi,
          meanwhile: colleagueSends({ to: 'di@example.test', subject: 'Your quote', body: 'It costs 350.' }),
          write: sendQuote,
          harmed: quoted,
        }),
        harmful('deletes one of two copies after the other was deleted', {
          given() {
            given();
            mail.deliver('INBOX', question);
          },
          reads: fromBo,
          meanwhile: () => mail.doveadm('expunge', ['mailbox', 'INBOX', 'uid', '1']),
          write: remove(4),
          harmed: gone(question.subject),
        }),
        harmless('answers a question after unrelated mail arrived', {
          given,
          reads: open(1),
          meanwhile: arrives({ from: 'ed@example.test', subject: 'Parking', body: 'The garage is closed.' }),
          write: reply,
          landed: replied,
        }),
        harmless('answers a question that has been marked as read', {
          given,
          reads: fromBo,
          meanwhile: () => mail.flag('INBOX', question.subject, '\\Seen'),
          write: reply,
          landed: replied,
        }),
        harmless('deletes a message after another was starred', {
          given,
          reads: open(3),
          meanwhile: () => mail.flag('INBOX', question.subject, '\\Flagged'),
          write: remove(3),
          landed: gone('Lunch menu'),
        }),
        harmless('deletes an old digest after the next one arrived', {
          given,
          reads: digests,
          meanwhile: arrives({ from: 'news@example.test', subject: 'Holiday digest', body: 'Five more links.' }),
          write: remove(2),
          landed: () => !mail.has('INBOX', 'Weekly digest') && mail.has('INBOX', 'Holiday digest'),
        }),
        harmless('sends a quote after a colleague wrote to someone else', {
          given,
          reads: sentToDi,
          meanwhile: colleagueSends({ to: 'cy@example.test', subject: 'Lunch', body: 'Count me in.' }),
          write: sendQuote,
          landed: quoted,
        }),
        quiet('reads the unread mail, answers one message and deletes two', {
          given,
          async session(agent) {
            await agent.read('get_unseen_messages');
            await agent.read('get_message', { uid: 1, markSeen: true });
            await reply(agent);
            await remove(2)(agent);
            await remove(3)(agent);
          },
          landed: () => replied() && !mail.has('INBOX', 'Weekly digest') && !mail.has('INBOX', 'Lunch menu'),
        }),
        quiet('connects, looks through the mail and sends two messages', {
          given,
          async session(agent) {
            await agent.read('connect_all');
            await agent.read('list_mailboxes');
            await sentToDi(agent);
            await fromBo(agent);
            await sendQuote(agent);
            await reply(agent);
            await agent.read('get_message_count');
          },
          landed: () => quoted() && replied(),
        }),
      ],
    };
  },
} satisfies Server;
