import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { propagation, trace } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, onTestFinished, test } from 'vitest';
import { createGuard } from '../../src/index.js';
import { changingServer } from '../dashboard/support.js';
import { connect } from '../support/client.js';
import { scratch } from '../support/scratch.js';
import { mcpClient, testServer } from '../support/serve.js';

function registerSdk() {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  onTestFinished(() => {
    trace.disable();
    propagation.disable();
  });
  return () => exporter.getFinishedSpans();
}

test('the library makes one span for each use, from when an SDK is registered, and none holds data', async () => {
  const guard = await createGuard({ home: scratch() });
  onTestFinished(() => guard.close());
  const order = { order_id: 'order-secret', status: 'open' };
  const tools = guard.wrap({
    get_order: { kind: 'read', run: () => ({ ...order }) },
    cancel_order: { kind: 'write', run: () => 'cancelled' },
  });
  const args = { order_id: order.order_id };
  await tools.get_order(args);
  const spans = registerSdk();
  order.status = 'shipped';
  await expect(tools.cancel_order(args)).rejects.toMatchObject({ code: 'stale' });
  await tools.get_order(args);
  await tools.cancel_order(args);

  const attributes = spans().map((span) => span.attributes);
  expect(attributes).toMatchObject([
    { 'stillso.tool': 'cancel_order', 'stillso.outcome': 'refused', 'stillso.code': 'stale' },
    { 'stillso.tool': 'get_order', 'stillso.outcome': 'allowed', 'stillso.kind': 'read' },
    { 'stillso.assurance': 'rechecked', 'stillso.status': 'done', 'stillso.premise.window_ms': expect.any(Number) },
  ]);
  expect(spans().map(({ events }) => events.length)).toEqual([0, 1, 1]);
  expect(JSON.stringify(attributes)).not.toMatch(/secret|shipped/);
});

test('serve continues the trace in _meta, and passes over a malformed one', async () => {
  const spans = registerSdk();
  const { url } = await testServer({ config: { servers: { mail: { command: changingServer(scratch()).command } } } });
  const { client } = await mcpClient('v1', `${url}/mcp/mail`);
  const [traceId, spanId] = ['ab'.repeat(16), 'cd'.repeat(8)];
  for (const traceparent of [`00-${traceId}-${spanId}-01`, 'nonsense', { not: 'text' }]) {
    expect((await client.callTool({ name: 'send_mail', _meta: { traceparent } })).isError).toBeFalsy();
  }
  expect(spans().map((span) => span.parentSpanContext?.spanId)).toEqual([spanId, undefined, undefined]);
  expect(spans()[0].spanContext().traceId).toBe(traceId);
  expect(spans()[0]).toMatchObject({ name: 'stillso.use', attributes: { 'stillso.server': 'mail' } });
});

test('`stillso run` loads neither OpenTelemetry nor prom-client', async () => {
  const home = scratch();
  const [list, hook] = [join(home, 'loaded'), join(home, 'list-modules.cjs')];
  const program = `process.on('exit', () => process.argv.includes('run') &&
    require('node:fs').writeFileSync(${JSON.stringify(list)}, Object.keys(require.cache).join('\\n')))`;
  writeFileSync(hook, program);
  const run = await connect(changingServer(home).command, { home, env: { NODE_OPTIONS: `--require ${hook}` } });
  await run.call('send_mail');
  await run.client.close();
  const loaded = readFileSync(list, 'utf8');
  expect(loaded).toContain('stillso.js');
  expect(loaded).not.toMatch(/opentelemetry|prom-client/);
});
