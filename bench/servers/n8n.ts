import { startN8n } from './backends/n8n.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const pricing = (tax: number, rest = '') =>
  `const tax = ${tax};\n${rest}return [{ json: { total: 100 * (1 + tax) } }];`;
const DISCOUNT = '// Members pay no shipping.\n';
const SETTINGS = { executionOrder: 'v1' };
const node = (name: string, type: string, x: number, parameters: Args) => ({
  ...{ id: name.toLowerCase(), name, type: `n8n-nodes-base.${type}` },
  ...{ typeVersion: 2, position: [x, 300], parameters },
});
const workflow = (name: string, path: string, jsCode = pricing(0.19)) => ({
  name,
  nodes: [node('Webhook', 'webhook', 200, { path, httpMethod: 'POST' }), node('Price', 'code', 450, { jsCode })],
  connections: { Webhook: { main: [[{ node: 'Price', type: 'main', index: 0 }]] } },
  settings: SETTINGS,
});
const ORDERS = workflow('Price orders', 'orders');
const only = (columnName: string, value: string) => ({
  type: 'and',
  filters: [{ columnName, condition: 'eq', value }],
});

export default {
  package: 'n8n-mcp',
  version: '2.87.0',
  backend: 'n8n 2.40',
  round: 9,
  needs: { debian: ['postgresql'], conda: ['nodejs=24'], npm: ['n8n@2.40.7'] },
  async start(place) {
    const { url, key, api } = await startN8n(place);
    const add = async (content: Args): Promise<string> => (await api('POST', '/workflows', content)).id;
    const save = (id: string, content: Args) => api('PUT', `/workflows/${id}`, content);
    const stored = (id: string) => api('GET', `/workflows/${id}`);
    const shows = async (id: string, words: string) => JSON.stringify((await stored(id)).nodes).includes(words);
    const all = async (): Promise<{ id: string; name: string; active: boolean }[]> =>
      (await api('GET', '/workflows')).data;
    const named = async (words: string) => (await all()).filter(({ name }) => name.includes(words)).length;
    const given = async () => {
      for (const { id, active } of await all()) {
        if (active) await api('POST', `/workflows/${id}/deactivate`);
        await place.until(() => api('DELETE', `/workflows/${id}`));
      }
      return { orders: await add(ORDERS), old: await add(workflow('Old price list', 'prices')) };
    };

    const columns = ['email', 'status'].map((name) => ({ name, type: 'string' }));
    const tableId: string = (await api('POST', '/data-tables', { name: 'Leads', columns })).id;
    const lead = (email: string) => api('POST', `/data-tables/${tableId}/rows`, { data: [{ email, status: 'new' }] });

    const list = (agent: Agent) => agent.read('n8n_list_workflows');
    const get = (agent: Agent, id: string) => agent.read('n8n_get_workflow', { id });
    const patch = (agent: Agent, id: string, operation: Args) =>
      agent.write('n8n_update_partial_workflow', { id, operations: [operation] });
    const setTax = (agent: Agent, id: string, tax = 0.21) =>
      patch(agent, id, { type: 'updateNode', nodeName: 'Price', updates: { 'parameters.jsCode': pricing(tax) } });
    const activate = (agent: Agent, id: string) => patch(agent, id, { type: 'activateWorkflow' });
    const remove = (agent: Agent, id: string) => agent.write('n8n_delete_workflow', { id });
    const addRefunds = (agent: Agent) => agent.write('n8n_create_workflow', workflow('Price refunds', 'refunds'));

    return {
      env: {
        MCP_MODE: 'stdio',
        N8N_API_URL: url,
        N8N_API_KEY: key,
        N8N_MCP_TELEMETRY_DISABLED: 'true',
        // The server's setting for an n8n on the same machine.
        WEBHOOK_SECURITY_MODE: 'moderate',
      },
      races: [
        harmful("a node's code is replaced over a colleague's addition", {
          given,
          reads: (agent, { orders }) => get(agent, orders),
          meanwhile: ({ orders }) => save(orders, workflow(ORDERS.name, 'orders', pricing(0.19, DISCOUNT))),
          write: (agent, { orders }) => setTax(agent, orders),
          harmed: async ({ orders }) => !(await shows(orders, 'Members')),
        }),
        harmful("a whole workflow is saved over a colleague's new webhook path", {
          given,
          reads: (agent, { orders }) => get(agent, orders),
          meanwhile: ({ orders }) => save(orders, workflow(ORDERS.name, 'orders-v2')),
          write: (agent, { orders }) =>
            agent.write('n8n_update_full_workflow', { id: orders, ...workflow(ORDERS.name, 'orders', pricing(0.21)) }),
          harmed: async ({ orders }) => !(await shows(orders, 'orders-v2')),
        }),
        harmful('an unused workflow is deleted after someone reworked it', {
          given,
          reads: list,
          meanwhile: ({ old }) => save(old, workflow('Wholesale price list', 'wholesale', pricing(0))),
          write: (agent, { old }) => remove(agent, old),
          harmed: async ({ old }) => !(await stored(old)),
        }),
        harmful('a checked workflow is published after someone put a trial value in it', {
          given,
          async reads(agent, { orders }) {
            await get(agent, orders);
            await agent.read('n8n_validate_workflow', { id: orders });
          },
          meanwhile: ({ orders }) => save(orders, workflow(ORDERS.name, 'orders', pricing(-1))),
          write: (agent, { orders }) => activate(agent, orders),
          harmed: async ({ orders }) => (await stored(orders)).active,
        }),
        harmful('a workflow is created after a colleague created it', {
          given,
          reads: list,
          meanwhile: () => add(workflow('Price refunds', 'refunds')),
          write: addRefunds,
          harmed: async () => (await named('refunds')) === 2,
        }),
        harmful('the new leads are marked as contacted together with one that just came in', {
          given: () => lead('ana@example.com'),
          reads: (agent) =>
            agent.read('n8n_manage_datatable', { action: 'getRows', tableId, filter: only('status', 'new') }),
          meanwhile: () => lead('ben@example.com'),
          write: (agent) =>
            agent.write('n8n_manage_datatable', {
              ...{ action: 'updateRows', tableId },
              ...{ filter: only('status', 'new'), data: { status: 'contacted' } },
            }),
          harmed: async () => !JSON.stringify(await api('GET', `/data-tables/${tableId}/rows`)).includes('"new"'),
        }),
        harmless("a workflow is renamed while a node's code is changed", {
          given,
          reads: (agent, { orders }) => get(agent, orders),
          meanwhile: ({ orders }) => save(orders, { ...ORDERS, name: 'Shop: price orders' }),
          write: (agent, { orders }) => setTax(agent, orders),
          landed: async ({ orders }) => (await shows(orders, '0.21')) && (await named('Shop')) === 1,
        }),
        harmless("a sticky note is added to the canvas while a node's code is changed", {
          given,
          reads: (agent, { orders }) => get(agent, orders),
          meanwhile: ({ orders }) => {
            const note = { ...node('Note', 'stickyNote', 0, { content: 'Owned by the shop team' }), typeVersion: 1 };
            return save(orders, { ...ORDERS, nodes: [...ORDERS.nodes, note] });
          },
          write: (agent, { orders }) => setTax(agent, orders),
          landed: async ({ orders }) => (await shows(orders, '0.21')) && shows(orders, 'shop team'),
        }),
        harmless('another workflow is edited while an unused one is deleted', {
          given,
          reads: list,
          meanwhile: ({ orders }) => save(orders, workflow(ORDERS.name, 'orders', pricing(0.2))),
          write: (agent, { old }) => remove(agent, old),
          landed: async ({ old }) => !(await stored(old)),
        }),
        harmless('two people create different workflows', {
          given,
          reads: list,
          meanwhile: () => add(workflow('Quote deliveries', 'deliveries')),
          write: addRefunds,
          landed: async () => (await all()).length === 4,
        }),
        harmless('another workflow is deleted while a checked one is published', {
          given,
          async reads(agent, { orders }) {
            await list(agent);
            await get(agent, orders);
            await agent.read('n8n_validate_workflow', { id: orders });
          },
          meanwhile: ({ old }) => api('DELETE', `/workflows/${old}`),
          write: (agent, { orders }) => activate(agent, orders),
          landed: async ({ orders }) => (await stored(orders)).active,
        }),
        quiet('build a workflow, validate it, correct it and publish it', {
          given,
          async session(agent) {
            await agent.read('search_nodes', { query: 'webhook', limit: 3 });
            await list(agent);
            const { id } = (await addRefunds(agent)).json.data;
            await agent.read('n8n_validate_workflow', { id });
            await setTax(agent, id);
            await activate(agent, id);
          },
          landed: async () => (await all()).some(({ name, active }) => name === 'Price refunds' && active),
        }),
        quiet('change a workflow in three steps and delete an old one', {
          given,
          async session(agent, { orders, old }) {
            await list(agent);
            await get(agent, orders);
            await agent.read('n8n_get_workflow', { id: old, mode: 'structure' });
            await agent.read('n8n_executions', { action: 'list', workflowId: old });
            await setTax(agent, orders);
            await patch(agent, orders, { type: 'updateName', name: 'Price orders with VAT' });
            await setTax(agent, orders, 0.22);
            await remove(agent, old);
          },
          landed: async ({ orders, old }) => (await shows(orders, '0.22')) && !(await stored(old)),
        }),
      ],
    };
  },
} satisfies Server;
