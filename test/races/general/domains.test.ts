// Accidents that are particular to one sort of server.
import { race } from './script.js';

const sheet = {
  state: [
    ['Item', 'Qty'],
    ['Tea', 3],
    ['Milk', 5],
  ],
  tools: (values) => ({ get_sheet_data: () => ({ valueRanges: [{ range: 'A1:B3', values }] }) }),
  before: [['get_sheet_data', { sheet: 'Q1', range: 'A1:B3' }]],
};
const changesToRows = [
  ['a row above goes', 'stale', (rows) => rows.splice(1, 1)],
  ['the last row changes', 'stale', (rows) => rows[2][1]++],
  ['the head gets a column', 'rechecked', (rows) => rows[0].push('Who')],
];
race('a cell', {
  ...sheet,
  write: ['update_cells', { sheet: 'Q1', range: 'B3', data: [[9]] }],
  changes: changesToRows,
});
race('a row', { ...sheet, write: ['delete_rows', { sheet: 'Q1', start_row: 3 }], changes: changesToRows });

race('a cell of a notebook', {
  state: ['import pandas', 'df = load()', 'df.plot()'],
  tools: (cells) => ({ read_notebook: () => cells.map((source, i) => `Cell ${i}: code\n${source}`).join('\n\n') }),
  before: [['read_notebook', { notebook: 'a.ipynb' }]],
  write: ['overwrite_cell', { notebook: 'a.ipynb', cell_index: 1, source: 'df = load(2031)' }],
  changes: [
    ['its source changes', 'stale', (cells) => (cells[1] = 'df = cached()')],
    ['the next one changes', 'rechecked', (cells) => (cells[2] = 'df.hist()')],
  ],
});

race('an object of a bucket', {
  state: ['a.csv', 'b.csv'].map((Key) => ({ Key, Size: 3 })),
  tools: (Contents) => ({
    list_objects: () => ({ Name: 'assets', Contents, ResponseMetadata: { HTTPStatusCode: 200 } }),
  }),
  before: [['list_objects', { bucket: 'assets' }]],
  write: ['delete_object', { bucket: 'assets', key: 'a.csv' }],
  changes: [
    ['it grows', 'stale', (all) => all[0].Size++],
    ['another grows', 'rechecked', (all) => all[1].Size++],
  ],
});

race('deleting a feature flag', {
  state: { key: 'new-checkout', environments: { production: { on: false } } },
  tools: (flag) => ({ get_feature_flag: () => flag }),
  before: [['get_feature_flag', { projectKey: 'web', featureFlagKey: 'new-checkout' }]],
  write: ['delete_feature_flag', { projectKey: 'web', featureFlagKey: 'new-checkout' }],
  changes: [['it is turned on', 'stale', ({ environments }) => (environments.production.on = true)]],
});

race('a container, by the start of its id', {
  state: ['4f', '9f'].map((start) => ({ Id: start.repeat(32), State: 'exited' })),
  tools: (all) => ({ list_containers: () => all }),
  before: [['list_containers', {}]],
  write: ['remove_container', { container_id: '4f'.repeat(6) }],
  changes: [
    ['it is started', 'stale', (all) => (all[0].State = 'running')],
    ['another is started', 'rechecked', (all) => (all[1].State = 'running')],
  ],
});

race('a page whose text may look like its header', {
  state: { labels: 'none', text: 'Welcome\n\n== News ==' },
  tools: (page) => ({ get_page: () => `Page ID: 1\nLabels: ${page.labels}\n\nSource:\n${page.text}` }),
  before: [['get_page', { title: 'Main Page' }]],
  write: ['update_page', { title: 'Main Page', source: 'Welcome!\n\n== News ==' }],
  changes: [['its text gains a line with a label', 'stale', (page) => (page.text += '\nTags: we have moved')]],
});

race('one setting', {
  state: { timeout: 30, retries: 3 },
  tools: (config) => ({ get_config: () => config }),
  before: [['get_config', {}]],
  write: ['set_config_value', { key: 'timeout', value: 60 }],
  changes: [
    ['it changes', 'stale', (config) => config.timeout++],
    ['another changes', 'rechecked', (config) => config.retries++],
  ],
});

race('the shipment of an order', {
  state: { name: 'W-1042', address: { street: '1 Elm St' }, lines: [{ sku: 'A-1', quantity: 1 }], tags: [] },
  tools: (order) => ({ get_order: () => order }),
  before: [['get_order', { order_number: 'W-1042' }]],
  write: ['create_shipment', { order_number: 'W-1042' }],
  changes: [
    ['its address changes', 'stale', ({ address }) => (address.street = '9 Oak Rd')],
    ['a line changes', 'stale', ({ lines }) => lines[0].quantity++],
    ['it is tagged', 'rechecked', ({ tags }) => tags.push('gift')],
  ],
});

race('a rollback', {
  state: ['dpl_0002', 'dpl_0001'].map((id) => ({ id, hits: 0 })),
  tools: (all) => ({ list_deployments: () => all }),
  before: [['list_deployments', {}]],
  write: ['rollback_deployment', { deploymentId: 'dpl_0001' }],
  changes: [
    ['a fix is deployed', 'stale', (all) => all.unshift({ id: 'dpl_0003', hits: 0 })],
    ['the present one is used', 'rechecked', (all) => all[0].hits++],
  ],
});

race('a patch that appends', {
  state: [{ id: 'B-1001', text: 'Plan' }],
  tools: (blocks) => ({
    get_block_children: () => ({ results: blocks, has_more: false }),
    patch_block_children: { description: 'Append block children', run: () => 'done' },
  }),
  before: [['get_block_children', { block_id: 'P-1001' }]],
  write: ['patch_block_children', { block_id: 'P-1001', children: [{ text: 'Mine' }] }],
  quiet: 'allowed',
  changes: [['someone else appends', 'allowed', (blocks) => blocks.push({ id: 'B-1002', text: 'Theirs' })]],
});

const speaker = '6b34d77838243fb86ff59bdf';
const fence = (record) => `\`\`\`json\n${JSON.stringify(record)}\n\`\`\``;
race('announcing a talk', {
  state: {
    talks: [
      { id: 'T-1001', status: 'accepted', speaker },
      { id: 'T-1002', status: 'accepted' },
    ],
    person: { id: speaker, status: 'confirmed' },
  },
  tools: ({ talks, person }) => ({
    findTalks: () => `Collection: "talks"\n\n${talks.map(fence).join('\n')}`,
    findSpeakers: () => person,
  }),
  before: [
    ['findTalks', {}],
    ['findSpeakers', { id: speaker }],
  ],
  write: ['updateTalks', { id: 'T-1001', status: 'announced' }],
  changes: [
    ['its speaker withdraws', 'stale', ({ person }) => (person.status = 'withdrawn')],
    ['another talk is rejected', 'rechecked', ({ talks }) => (talks[1].status = 'rejected')],
  ],
});

let links = 1000;
race('a header whose links get new ids at each write', {
  state: { id: 'H-1001', banner: 'Tickets are on sale', links: [{ label: 'Talks', id: 'L-0001' }] },
  tools: (header) => ({
    findHeader: () => header,
    updateHeader: (given) =>
      Object.assign(header, { links: given.links.map((link) => ({ ...link, id: `L-${++links}` })) }),
  }),
  before: [
    ['findHeader', {}],
    ['updateHeader', { links: [{ label: 'Talks' }, { label: 'Venue' }] }],
  ],
  write: ['updateHeader', { links: [{ label: 'Venue' }] }],
  changes: [
    ['it gets another link', 'stale', (header) => header.links.push({ label: 'Shop', id: 'L-0002' })],
    ['its banner changes', 'rechecked', (header) => (header.banner = 'Last tickets')],
  ],
});

race('a new title, sent with the type that the tool requires', {
  state: { id: 'P-1001', type: 'SIMPLE', title: 'Mug', weight: 300 },
  tools: (data) => ({ products: ({ action, ...sent }) => ({ action, data: Object.assign(data, sent) }) }),
  before: [['products', { action: 'get', id: 'P-1001' }]],
  write: ['products', { action: 'update', id: 'P-1001', type: 'SIMPLE', title: 'Large mug' }],
  changes: [
    ['its type changes', 'stale', (product) => (product.type = 'BUNDLE')],
    ['its title changes', 'stale', (product) => (product.title = 'Cup')],
    ['its weight changes', 'rechecked', (product) => (product.weight = 310)],
  ],
});
