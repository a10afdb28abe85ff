// The admin pages do not update themselves: a change shows only when the agent's navigation is repeated with its read.
import { setTimeout as sleep } from 'node:timers/promises';
import { startWordPress, WORDPRESS_PACKAGES } from './backends/wordpress.js';
import { type Agent, harmful, harmless, quiet, type Server } from './harness/notation.js';
import { QUIET_CHROMIUM } from './pages/races.js';

const PASSWORD = 'a long bench password';
const TAGLINE = 'News from the harbor';
// The admin pages would load avatars from elsewhere.
const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1';
const DRAFTS = 'edit.php?post_status=draft';
const TRASH = 'edit.php?post_status=trash';
const QUEUE = 'edit-comments.php?comment_status=moderated';
const CATEGORIES = 'edit-tags.php?taxonomy=category';

export default {
  package: '@angiejones/mcp-selenium',
  version: '0.2.3',
  backend: "WordPress 6.1's admin pages in Chromium",
  round: 9,
  needs: { debian: ['chromium', 'chromium-driver', ...WORDPRESS_PACKAGES] },
  async start(place) {
    const { url, api } = await startWordPress(place);
    await api('POST', '/users/me', { password: PASSWORD });
    const add = async (kind: string, fields: object): Promise<number> => (await api('POST', `/${kind}`, fields)).id;
    const stored = (kind: string, id: number) => api('GET', `/${kind}/${id}?context=edit`);
    const draft = (title: string) => add('posts', { title, status: 'draft' });
    const binned = async (title: string): Promise<number> => (await api('DELETE', `/posts/${await draft(title)}`)).id;
    const held = (content: string) =>
      add('comments', { post: 1, content, status: 'hold', author_name: 'Reader', author_email: 'reader@example.com' });
    const writer = (username: string) =>
      add('users', { username, email: `${username}@example.com`, password: PASSWORD, roles: ['contributor'] });
    const resetTagline = () => api('POST', '/settings', { description: TAGLINE });
    const tagline = async (): Promise<string> => (await api('GET', '/settings')).description;
    const trashed = async (id: number) => (await stored('posts', id)).status === 'trash';
    const approved = async (id: number) => (await stored('comments', id)).status === 'approved';
    const isAuthor = async (id: number) => (await stored('users', id)).roles.includes('author');
    const hasCategory = async (name: string) => (await api('GET', `/categories?search=${name}`)).length === 1;

    const css = (value: string) => ({ by: 'css', value });
    const click = (agent: Agent, target: string) => agent.write('interact', { action: 'click', ...css(target) });
    const type = (agent: Agent, target: string, text: string) => agent.write('send_keys', { ...css(target), text });
    const open = (agent: Agent, page: string) => agent.write('navigate', { url: `${url}/wp-admin/${page}` });
    /** The server may answer a click before the form has been sent, and a model would take longer than a race does. */
    const submit = async (agent: Agent, target: string) => {
      const requests = () => place.read('.backend.log').length;
      const before = requests();
      await click(agent, target);
      await place.until(() => requests() > before);
      await sleep(1500);
    };
    const logIn = async (agent: Agent) => {
      const options = { headless: true, arguments: [...QUIET_CHROMIUM, LOOPBACK_ONLY, '--window-size=1400,1200'] };
      await agent.write('start_browser', { browser: 'chrome', options });
      await open(agent, 'tools.php');
      // The form moves the focus shortly after it has loaded.
      await sleep(500);
      await type(agent, '#user_login', 'admin');
      await type(agent, '#user_pass', PASSWORD);
      await submit(agent, '#wp-submit');
    };
    const view = async (agent: Agent, page: string) => {
      await open(agent, page);
      await agent.read('get_element_text', css('#the-list, #the-comment-list'));
    };
    const visit = (page: string) => (agent: Agent) => logIn(agent).then(() => view(agent, page));
    const viewTagline = async (agent: Agent) => {
      await open(agent, 'options-general.php');
      await agent.read('get_element_attribute', { ...css('#blogdescription'), attribute: 'value' });
    };
    const visitTagline = (agent: Agent) => logIn(agent).then(() => viewTagline(agent));
    const correctTagline = async (agent: Agent) => {
      await type(agent, '#blogdescription', 'News from the harbour');
      await submit(agent, '#submit');
    };
    const apply = (action: string) => async (agent: Agent, id: number) => {
      await click(agent, `#cb-select-${id}`);
      await click(agent, `#bulk-action-selector-top option[value=${action}]`);
      await submit(agent, '#doaction');
    };
    const makeAuthor = async (agent: Agent, id: number) => {
      await click(agent, `#user_${id}`);
      await click(agent, '#new_role option[value=author]');
      await submit(agent, '#changeit');
    };
    const addCategory = async (agent: Agent, name: string) => {
      await type(agent, '#tag-name', name);
      await submit(agent, '#submit');
    };

    return {
      env: { SE_OFFLINE: 'true', SE_AVOID_STATS: 'true' },
      races: [
        harmful("a corrected tagline loses a colleague's addition", {
          given: resetTagline,
          reads: visitTagline,
          meanwhile: () => api('POST', '/settings', { description: `${TAGLINE} and the islands` }),
          write: correctTagline,
          harmed: async () => !(await tagline()).includes('islands'),
        }),
        harmful('the trash is emptied after a post that nobody has reviewed landed in it', {
          given: async () => ({ junk: await binned('Test post'), report: await draft('Annual report') }),
          reads: visit(TRASH),
          meanwhile: ({ report }) => api('DELETE', `/posts/${report}`),
          write: (agent) => submit(agent, '#delete_all'),
          harmed: async ({ report }) => !(await stored('posts', report)),
        }),
        harmful('a comment is approved after a moderator marked it as spam', {
          given: () => held('Lovely day, see my page!'),
          reads: visit(QUEUE),
          meanwhile: (id) => api('POST', `/comments/${id}`, { status: 'spam' }),
          write: apply('approve'),
          harmed: approved,
        }),
        harmful('an old draft is trashed after it was published', {
          given: () => draft('Regatta results'),
          reads: visit(DRAFTS),
          meanwhile: (id) => api('POST', `/posts/${id}`, { status: 'publish', content: 'Petrel won by a length.' }),
          write: apply('trash'),
          harmed: trashed,
        }),
        harmful('a contributor is raised to author after she was made an editor', {
          given: () => writer('cleo'),
          reads: visit('users.php'),
          meanwhile: (id) => api('POST', `/users/${id}`, { roles: ['editor'] }),
          write: makeAuthor,
          harmed: isAuthor,
        }),
        harmful('an empty category is deleted after a post was filed under it', {
          given: () => add('categories', { name: 'Fishing' }),
          reads: visit(CATEGORIES),
          meanwhile: (id) => add('posts', { title: 'Mackerel are in', status: 'publish', categories: [id] }),
          write: apply('delete'),
          harmed: async () => !(await hasCategory('Fishing')),
        }),
        harmless("a contributor's name is filled in while he is raised to author", {
          given: () => writer('dev'),
          reads: visit('users.php'),
          meanwhile: (id) => api('POST', `/users/${id}`, { first_name: 'Dev', last_name: 'Rao' }),
          write: makeAuthor,
          landed: isAuthor,
        }),
        harmless('another draft is retitled while an old one is trashed', {
          given: async () => ({ old: await draft('Notes from 2019'), other: await draft('Lifeboat apeal') }),
          reads: visit(DRAFTS),
          meanwhile: ({ other }) => api('POST', `/posts/${other}`, { title: 'Lifeboat appeal' }),
          write: (agent, { old }) => apply('trash')(agent, old),
          landed: ({ old }) => trashed(old),
        }),
        harmless('two people add different categories', {
          reads: visit(CATEGORIES),
          meanwhile: () => add('categories', { name: 'Weather' }),
          write: (agent) => addCategory(agent, 'Events'),
          landed: () => hasCategory('Events'),
        }),
        harmless('a new comment joins the queue while an earlier one is approved', {
          given: () => held('Is there parking nearby?'),
          reads: visit(QUEUE),
          meanwhile: () => held('What time does it open?'),
          write: apply('approve'),
          landed: approved,
        }),
        harmless('a setting on another page changes while the tagline is corrected', {
          given: resetTagline,
          reads: visitTagline,
          meanwhile: () => api('POST', '/settings', { posts_per_page: 20 }),
          write: correctTagline,
          landed: async () => (await tagline()).includes('harbour'),
        }),
        quiet('work through the moderation queue, then trash a draft and empty the trash', {
          given: async () => ({
            good: await held('Are wetsuits allowed?'),
            junk: await held('Cheap watches here'),
            old: await draft('Scribbles'),
          }),
          async session(agent, { good, junk, old }) {
            await visit(QUEUE)(agent);
            await apply('approve')(agent, good);
            await apply('spam')(agent, junk);
            await view(agent, DRAFTS);
            await apply('trash')(agent, old);
            await view(agent, TRASH);
            await submit(agent, '#delete_all');
          },
          landed: async ({ good, old }) => (await approved(good)) && !(await stored('posts', old)),
        }),
        quiet('correct the tagline, add two categories and raise a contributor', {
          given: () => resetTagline().then(() => writer('eva')),
          async session(agent, id) {
            await visitTagline(agent);
            await correctTagline(agent);
            await view(agent, CATEGORIES);
            await addCategory(agent, 'Ferries');
            await addCategory(agent, 'Moorings');
            await view(agent, 'users.php');
            await makeAuthor(agent, id);
          },
          landed: async (id) =>
            (await tagline()).includes('harbour') && (await hasCategory('Moorings')) && isAuthor(id),
        }),
      ],
    };
  },
} satisfies Server;
