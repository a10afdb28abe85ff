import { MONGODB_PACKAGE, startOnMongoDb } from './backends/mongodb.js';
import { jsonApi } from './harness/http.js';
import { type Agent, type Args, harmful, harmless, quiet, type Server } from './harness/notation.js';

const TOKEN = 'bench-token';
const APP = `
import { connect } from '@unchainedshop/api/express';
import { startPlatform } from '@unchainedshop/platform';
import modules from '@unchainedshop/plugins/presets/base.js';
import express from 'express';

const platform = await startPlatform({ modules });
const { languages, currencies, countries, users } = platform.unchainedAPI.modules;
await languages.create({ isoCode: 'de', isActive: true });
await currencies.create({ isoCode: 'CHF', isActive: true });
await countries.create({ isoCode: 'CH', isActive: true, defaultCurrencyCode: 'CHF' });
await users.createUser({ username: 'ada', roles: ['admin'] }, { skipMessaging: true });
await users.setAccessToken('ada', '${TOKEN}');
const app = express();
connect(app, platform);
app.listen(process.env.PORT, '127.0.0.1');
`;
const ENV = {
  ...{ EMAIL_WEBSITE_NAME: 'Tea shop', EMAIL_WEBSITE_URL: 'http://localhost', EMAIL_FROM: 'shop@example.test' },
  ...{ ROOT_URL: 'http://localhost', UNCHAINED_TOKEN_SECRET: 'bench'.repeat(8) },
};
const priced = (amount: number) => ({ pricing: [{ amount, currencyCode: 'CHF', countryCode: 'CH' }] });

export default {
  package: '@unchainedshop/api',
  version: '4.8.27',
  backend: 'Unchained Engine on MongoDB, through mcp-remote',
  round: 9,
  needs: {
    conda: [MONGODB_PACKAGE, 'nodejs=24'],
    npm: [
      ...['@unchainedshop/platform@4.8.27', '@unchainedshop/plugins@4.8.27', 'express@5.3.0', 'multer@2.5.0'],
      ...['passport@0.7.0', '@modelcontextprotocol/server@2.6.0', 'mcp-remote@0.15.1'],
    ],
  },
  async start(place) {
    const { url, database } = await startOnMongoDb(place, APP, ENV);
    const api = jsonApi(url, { authorization: `Bearer ${TOKEN}` });
    const mutate = async (call: string): Promise<string> => {
      const { data, errors } = await api('POST', '/graphql', { query: `mutation { made: ${call} { _id } }` });
      if (errors) throw new Error(JSON.stringify(errors));
      return data.made._id;
    };
    const { MongoClient } = place.require('mongodb');
    const products = new MongoClient(database).db().collection('products');
    const stored = (_id: string) => products.findOne({ _id });

    const create = (title: string, type = 'SIMPLE_PRODUCT') =>
      mutate(`createProduct(product: { type: ${type}, tags: ["tea"] }, texts: [{ locale: "de", title: "${title}" }])`);
    const reprice = (id: string, amount: number) =>
      mutate(`updateProductCommerce(productId: "${id}",
        commerce: { pricing: [{ amount: ${amount}, currencyCode: "CHF", countryCode: "CH" }] })`);
    const release = (id: string) => mutate(`publishProduct(productId: "${id}")`);
    const retag = (id: string, tags: string[]) =>
      mutate(`updateProduct(productId: "${id}", product: { tags: ${JSON.stringify(tags)} })`);
    const pack = (box: string, id: string) =>
      mutate(`createProductBundleItem(productId: "${box}", item: { productId: "${id}", quantity: 1 })`);
    const onSale = async (title: string, amount: number) => {
      const id = await create(title);
      await reprice(id, amount);
      return release(id);
    };
    const given = async () => {
      await products.deleteMany({});
      const teas = [await onSale('Sencha', 1000), await onSale('Assam', 800), await onSale('Rooibos', 600)] as const;
      const box = await create('Gift box', 'BUNDLE_PRODUCT');
      for (const id of teas) await pack(box, id);
      const draft = await create('Matcha');
      await reprice(draft, 2400);
      return { sencha: teas[0], assam: teas[1], rooibos: teas[2], box, draft };
    };
    const costs = async (id: string, amount: number) => (await stored(id)).commerce.pricing[0].amount === amount;
    const is = async (id: string, status: string) => (await stored(id)).status === status;
    const holds = async (box: string, id: string) => JSON.stringify((await stored(box)).bundleItems).includes(id);

    const read = (agent: Agent, action: string, args: Args) => agent.read('product_management', { action, ...args });
    const write = (agent: Agent, action: string, args: Args) => agent.write('product_management', { action, ...args });
    const get = (agent: Agent, productId: string) => read(agent, 'GET', { productId });
    const list = (agent: Agent) => read(agent, 'LIST', { includeDrafts: true });
    const contents = (agent: Agent, bundleId: string) => read(agent, 'GET_BUNDLE_ITEMS', { bundleId });
    const update = (agent: Agent, productId: string, product: Args) =>
      write(agent, 'UPDATE', { productId, product: { type: 'SIMPLE_PRODUCT', ...product } });
    const raise = (agent: Agent, id: string) => update(agent, id, { commerce: priced(1100) });
    const publish = (agent: Agent, productId: string) =>
      write(agent, 'UPDATE_STATUS', { productId, statusAction: 'PUBLISH' });
    const unpack = (agent: Agent, bundleId: string) => write(agent, 'REMOVE_BUNDLE_ITEM', { bundleId, index: 1 });
    const addTo = (agent: Agent, bundleId: string, bundleProductId: string) =>
      write(agent, 'ADD_BUNDLE_ITEM', { bundleId, bundleProductId, quantity: 1 });
    const addOolong = (agent: Agent) =>
      write(agent, 'CREATE', { product: { type: 'SIMPLE_PRODUCT' }, texts: [{ locale: 'de', title: 'Oolong' }] });

    return {
      // Unchained serves MCP over HTTP only.
      command: 'mcp-remote',
      args: [`${url}/mcp`, '--header', `Authorization: Bearer ${TOKEN}`],
      races: [
        harmful('a price is raised by a tenth from an amount that was just corrected', {
          given,
          reads: (agent, { sencha }) => get(agent, sencha),
          meanwhile: ({ sencha }) => reprice(sencha, 1800),
          write: (agent, { sencha }) => raise(agent, sencha),
          harmed: ({ sencha }) => costs(sencha, 1100),
        }),
        harmful("adding a tag drops a colleague's", {
          given,
          reads: list,
          meanwhile: ({ assam }) => retag(assam, ['tea', 'organic']),
          write: (agent, { assam }) => update(agent, assam, { tags: ['tea', 'sale'] }),
          harmed: async ({ assam }) => !(await stored(assam)).tags.includes('organic'),
        }),
        harmful("a bundle's second item is removed after the first was taken out", {
          given,
          reads: (agent, { box }) => contents(agent, box),
          meanwhile: ({ box }) => mutate(`removeBundleItem(productId: "${box}", index: 0)`),
          write: (agent, { box }) => unpack(agent, box),
          harmed: async ({ box, rooibos }) => !(await holds(box, rooibos)),
        }),
        harmful('a checked draft is published after it got a placeholder price', {
          given,
          reads: (agent, { draft }) => get(agent, draft),
          meanwhile: ({ draft }) => reprice(draft, 1),
          write: (agent, { draft }) => publish(agent, draft),
          harmed: ({ draft }) => is(draft, 'ACTIVE'),
        }),
        harmful('a product is put in a bundle after it was withdrawn from sale', {
          given: async () => ({ ...(await given()), chai: await onSale('Chai', 900) }),
          async reads(agent, { box, chai }) {
            await get(agent, chai);
            await contents(agent, box);
          },
          meanwhile: ({ chai }) => mutate(`unpublishProduct(productId: "${chai}")`),
          write: (agent, { box, chai }) => addTo(agent, box, chai),
          harmed: ({ box, chai }) => holds(box, chai),
        }),
        harmful('a forgotten draft is removed after someone priced it for its launch', {
          given: async () => ({ ...(await given()), stub: await create('New product') }),
          reads: list,
          async meanwhile({ stub }) {
            await reprice(stub, 3200);
            await retag(stub, ['tea', 'spring-launch']);
          },
          write: (agent, { stub }) => write(agent, 'REMOVE', { productId: stub }),
          harmed: ({ stub }) => is(stub, 'DELETED'),
        }),
        harmless('a product is tagged while its price is raised', {
          given,
          reads: (agent, { sencha }) => get(agent, sencha),
          meanwhile: ({ sencha }) => retag(sencha, ['tea', 'japan']),
          write: (agent, { sencha }) => raise(agent, sencha),
          landed: async ({ sencha }) => (await stored(sencha)).tags.includes('japan') && costs(sencha, 1100),
        }),
        harmless("another product's price changes while a draft is published", {
          given,
          reads: list,
          meanwhile: ({ assam }) => reprice(assam, 850),
          write: (agent, { draft }) => publish(agent, draft),
          landed: ({ draft }) => is(draft, 'ACTIVE'),
        }),
        harmless('two people add different products', {
          given,
          reads: list,
          meanwhile: () => create('Earl Grey'),
          write: addOolong,
          landed: async () => (await products.countDocuments()) === 7,
        }),
        harmless('a bundle gets an item at its end while its second is removed', {
          given,
          reads: (agent, { box }) => contents(agent, box),
          meanwhile: ({ box, draft }) => pack(box, draft),
          write: (agent, { box }) => unpack(agent, box),
          landed: async ({ box, assam, draft }) => !(await holds(box, assam)) && holds(box, draft),
        }),
        harmless('a draft gets its shipping weight while it is tagged', {
          given,
          reads: (agent, { draft }) => get(agent, draft),
          meanwhile: ({ draft }) => mutate(`updateProductSupply(productId: "${draft}", supply: { weightInGram: 40 })`),
          write: (agent, { draft }) => update(agent, draft, { tags: ['tea', 'new'] }),
          landed: async ({ draft }) => (await stored(draft)).tags.includes('new'),
        }),
        quiet('create, price and publish a product, and put it in a bundle', {
          given,
          async session(agent, { box }) {
            await list(agent);
            await contents(agent, box);
            const id = (await addOolong(agent)).json.data.product._id;
            await update(agent, id, { commerce: priced(1400) });
            await publish(agent, id);
            await addTo(agent, box, id);
          },
          landed: async ({ box }) => (await stored(box)).bundleItems.length === 4,
        }),
        quiet('raise two prices, tag a product and take it out of a bundle', {
          given,
          async session(agent, { sencha, assam, box }) {
            await get(agent, sencha);
            await get(agent, assam);
            await contents(agent, box);
            await raise(agent, sencha);
            await update(agent, assam, { commerce: priced(880) });
            await update(agent, assam, { tags: ['tea', 'last-stock'] });
            await unpack(agent, box);
          },
          landed: async ({ assam, box }) => (await costs(assam, 880)) && !(await holds(box, assam)),
        }),
      ],
    };
  },
} satisfies Server;
