import { setTimeout as sleep } from 'node:timers/promises';
import { jsonApi } from './harness/http.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

type FlowNode = Args & { id: string };
interface Flow extends Args {
  nodes: FlowNode[];
}

const tab = (id: string, label: string, disabled = false) => ({ id, type: 'tab', label, disabled, info: '' });
const node = (z: string, id: string, type: string, fields: Args, next?: string) => ({
  ...{ id, type, z, ...fields, x: 200, y: 100 },
  wires: next ? [[next]] : [],
});
const button = (z: string, id: string, name: string, payload: string, next: string) =>
  node(z, id, 'inject', { name, props: [{ p: 'payload' }], payload, payloadType: 'str' }, next);
const log = (z: string, id: string, filename: string) =>
  node(z, id, 'file', { filename, filenameType: 'str', appendNewline: true, overwriteFile: 'false' });
const thermostat = (degrees: number) => `msg.payload = msg.payload < ${degrees} ? "on" : "off";\nreturn msg;`;
const FLOWS = [
  tab('heating', 'Heating'),
  button('heating', 'sensor', 'Test reading', '18', 'rule'),
  node('heating', 'rule', 'function', { name: 'Thermostat', func: thermostat(19), outputs: 1 }, 'boiler'),
  log('heating', 'boiler', 'boiler.log'),
  tab('garden', 'Garden'),
  button('garden', 'water', 'Water now', 'beds for 10 minutes', 'valve'),
  log('garden', 'valve', 'valve.log'),
  tab('scratch', 'Experiments', true),
];
const endpoint = (id: string, url: string) => [
  { id: `${id}-in`, type: 'http in', url, method: 'post', x: 200, y: 100, wires: [[`${id}-out`]] },
  { id: `${id}-out`, type: 'http response', x: 400, y: 100, wires: [] },
];
const patched = (nodes: FlowNode[], id: string, fields: Args) =>
  nodes.map((each) => (each.id === id ? { ...each, ...fields } : each));

export default {
  package: 'mcp-fetch',
  version: '0.1.6',
  backend: 'Node-RED 5.0',
  round: 8,
  needs: { npm: ['node-red@5.0.7'], conda: ['nodejs=24'] },
  async start(place) {
    const port = String(await place.port());
    place.daemon('node-red', ['--no-telemetry', '--port', port, '-D', 'uiHost=127.0.0.1', '--userDir', place.dir]);
    const base = `http://127.0.0.1:${port}`;
    const api = jsonApi(base);
    await place.until(() => api('GET', '/flows'));

    const given = async () => {
      place.write('valve.log', '');
      await api('POST', '/flows', FLOWS);
    };
    const revise = async (id: string, change: (flow: Flow) => Args) => {
      const flow = await api('GET', `/flow/${id}`);
      await api('PUT', `/flow/${id}`, { ...flow, ...change(flow) });
    };
    const setNode = (flow: string, id: string, fields: Args) =>
      revise(flow, ({ nodes }) => ({ nodes: patched(nodes, id, fields) }));
    const added = (label: string, url: string) => api('POST', '/flow', { label, nodes: endpoint('theirs', url) });
    const times = async (words: string) => JSON.stringify(await api('GET', '/flows')).split(words).length - 1;
    const has = async (words: string) => (await times(words)) > 0;
    const watered = async (words: string) => {
      // A flow runs after the request that started it is answered.
      for (let tries = 0; tries < 20 && place.read('valve.log') === ''; tries++) await sleep(100);
      return place.read('valve.log').includes(words);
    };

    const get = async (agent: Agent, path: string) => (await agent.read('fetch', { url: base + path })).json.body;
    const send = (agent: Agent, method: string, path: string, body?: unknown) =>
      agent.write('fetch', {
        url: base + path,
        method,
        ...(body ? { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) } : {}),
      });
    const all = (agent: Agent): Promise<FlowNode[]> => get(agent, '/flows');
    const heating = (agent: Agent): Promise<Flow> => get(agent, '/flow/heating');
    const warmer = (agent: Agent, flow: Flow, degrees = 21) =>
      send(agent, 'PUT', '/flow/heating', {
        ...flow,
        nodes: patched(flow.nodes, 'rule', { func: thermostat(degrees) }),
      });
    const addDoorbell = (agent: Agent) =>
      send(agent, 'POST', '/flow', { label: 'Doorbell', nodes: endpoint('bell', '/ring') });
    const dropScratch = (agent: Agent) => send(agent, 'DELETE', '/flow/scratch');
    const water = (agent: Agent) => send(agent, 'POST', '/inject/water');

    return {
      races: [
        harmful("a flow is saved over a colleague's change to another of its nodes", {
          given,
          reads: heating,
          meanwhile: () => setNode('heating', 'boiler', { filename: 'heat-pump.log' }),
          write: (agent, _, flow) => warmer(agent, flow),
          harmed: async () => !(await has('heat-pump')),
        }),
        harmful('all flows are deployed from a copy that lacks a new one', {
          given,
          reads: all,
          meanwhile: () => added('Smoke alarm', '/smoke'),
          write: (agent, _, nodes) => send(agent, 'POST', '/flows', patched(nodes, 'rule', { func: thermostat(21) })),
          harmed: async () => !(await has('Smoke alarm')),
        }),
        harmful('an empty flow is deleted after someone built in it', {
          given,
          async reads(agent) {
            await all(agent);
            await get(agent, '/flow/scratch');
          },
          meanwhile: () => revise('scratch', () => ({ disabled: false, nodes: endpoint('leak', '/leak') })),
          write: dropScratch,
          harmed: async () => !(await has('/leak')),
        }),
        harmful('an endpoint is added at a path that a colleague just took', {
          given,
          reads: all,
          meanwhile: () => added('Front door', '/ring'),
          write: addDoorbell,
          harmed: async () => (await times('"/ring"')) === 2,
        }),
        harmful('a button is pressed after it was set to do something else', {
          given,
          reads: (agent) => get(agent, '/flow/garden'),
          meanwhile: () => setNode('garden', 'water', { name: 'Fill the pond', payload: 'pond for 6 hours' }),
          write: water,
          harmed: () => watered('pond'),
        }),
        harmful('saving a flow turns it back on after it was turned off for a repair', {
          given,
          reads: heating,
          meanwhile: () => revise('heating', () => ({ disabled: true, info: 'Off while the boiler is repaired' })),
          write: (agent, _, flow) => warmer(agent, flow),
          harmed: async () => !(await api('GET', '/flow/heating')).disabled,
        }),
        harmless('a button is moved on the canvas while it is pressed', {
          given,
          reads: (agent) => get(agent, '/flow/garden'),
          meanwhile: () => setNode('garden', 'water', { x: 140, y: 260 }),
          write: water,
          landed: () => watered('beds'),
        }),
        harmless('another flow is edited while one is saved', {
          given,
          async reads(agent) {
            await all(agent);
            return heating(agent);
          },
          meanwhile: () => setNode('garden', 'water', { payload: 'beds for 15 minutes' }),
          write: (agent, _, flow) => warmer(agent, flow),
          landed: async () => (await has('< 21')) && has('15 minutes'),
        }),
        harmless('two people add different flows', {
          given,
          reads: all,
          meanwhile: () => added('Smoke alarm', '/smoke'),
          write: addDoorbell,
          landed: async () => (await has('Doorbell')) && has('Smoke alarm'),
        }),
        harmless('another flow is renamed while an empty one is deleted', {
          given,
          reads: all,
          meanwhile: () => revise('garden', () => ({ label: 'Garden and lawn' })),
          write: dropScratch,
          landed: async () => !(await has('Experiments')),
        }),
        harmless('a flow that was read as an example changes while a new one is added', {
          given,
          reads: heating,
          meanwhile: () => setNode('heating', 'rule', { func: thermostat(20) }),
          write: addDoorbell,
          landed: () => has('Doorbell'),
        }),
        quiet('change a rule, try it and change it again', {
          given,
          async session(agent) {
            await all(agent);
            const flow = await heating(agent);
            await warmer(agent, flow);
            await send(agent, 'POST', '/inject/sensor');
            await warmer(agent, flow, 22);
          },
          landed: () => has('< 22'),
        }),
        quiet('add a flow, describe it and delete an empty one', {
          given,
          async session(agent) {
            await get(agent, '/settings');
            await all(agent);
            const path = `/flow/${(await addDoorbell(agent)).json.body.id}`;
            await send(agent, 'PUT', path, { ...(await get(agent, path)), info: 'Called by the bell at the gate' });
            await dropScratch(agent);
          },
          landed: async () => (await has('at the gate')) && !(await has('Experiments')),
        }),
      ],
    };
  },
} satisfies Server;
