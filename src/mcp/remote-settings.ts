import type { Config } from '../config/load.js';
import { InputError } from '../core/errors.js';
import { digestOf } from '../platform/digest.js';
import { type Endpoint, endpointOf, headerOf } from './target.js';

type RemoteFlags = {
  readonly url: string;
  readonly name?: string | undefined;
  /** Each as "Name: value". */
  readonly header?: readonly string[] | undefined;
};

/** The name and endpoint of the server that a person gave by its URL. */
export function remoteOf(config: Config, flags: RemoteFlags): { name: string; endpoint: Endpoint } {
  const { url } = endpointOf(flags.url, {}, '--url');
  const listed = Object.entries(config.servers ?? {}).find(
    ([, each]) => each.url && new URL(each.url).href === url.href,
  );
  // The path and the query may hold a secret.
  const name = flags.name ?? listed?.[0] ?? `${url.hostname.replace(/[^\w.-]/g, '')}-${digestOf(url.href).slice(0, 8)}`;
  const settings = config.servers?.[name] ?? listed?.[1] ?? {};
  if (settings.url && new URL(settings.url).origin !== url.origin && (settings.headers || settings.oauth)) {
    throw new InputError(
      `the credentials of servers.${name} are for ${new URL(settings.url).origin}, not for this URL`,
    );
  }
  const endpoint = endpointOf(url.href, settings, `servers.${name}`);
  const given = (flags.header ?? []).map((line) => {
    const [, key = '', value = ''] = /^([^:]*):(.*)$/s.exec(line) ?? [];
    return headerOf(key, value, '--header');
  });
  const headers = { ...endpoint.headers, ...Object.fromEntries(given) };
  return { name, endpoint: { ...endpoint, headers, attended: true } };
}
