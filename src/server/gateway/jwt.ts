import { createRemoteJWKSet, decodeJwt, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import type { Issuer } from '../../config/remote-schema.js';
import { Problem } from '../../coordination/problem.js';
import { messageOf } from '../../core/errors.js';
import type { Json } from '../../core/json.js';
import { oneLine } from '../../core/printable.js';
import { withCause } from '../../mcp/http/cause.js';
import { objectOf } from '../../mcp/wire/message.js';
import { sha256 } from '../../platform/digest.js';

const FETCH_MS = 5000;
/** After a failure the issuer is left alone for this long, however many tokens come. */
const RETRY_MS = 2000;
const CLOCK_TOLERANCE_S = 30;
const LONGEST_SUBJECT = 128;

/** Verifies the tokens of the configured issuers. Keys come only from where the configuration says. */
export class Issuers {
  readonly #issuers: readonly Issuer[];
  readonly #keys = new Map<Issuer, Promise<JWTVerifyGetKey>>();

  constructor(issuers: readonly Issuer[]) {
    this.#issuers = issuers;
  }

  /** The credential of the token's holder, which is the same for every token of that subject. */
  async credentialOf(token: string, server: string): Promise<string> {
    try {
      const { iss, aud } = decodeJwt(token);
      const issuers = this.#issuers.filter(({ issuer }) => issuer === iss);
      const meant = issuers.filter(({ audience }) => [aud].flat().includes(audience));
      const issuer = meant.find(({ servers }) => servers?.includes(server) ?? true) ?? meant[0] ?? issuers[0];
      if (!issuer) throw new errors.JWTInvalid('its issuer is not in serve.issuers');
      const expected = { issuer: issuer.issuer, audience: issuer.audience, requiredClaims: ['exp', 'sub'] };
      const { payload } = await jwtVerify(token, this.#keysOf(issuer), {
        ...expected,
        clockTolerance: CLOCK_TOLERANCE_S,
      });
      const { sub } = payload;
      if (typeof sub !== 'string' || sub === '') throw new errors.JWTInvalid('it names no subject');
      if (issuer.servers && !issuer.servers.includes(server)) {
        throw new Problem('forbidden', 'tokens of this issuer are not for this server');
      }
      const subject = /^[!-~]+$/.test(sub) && sub.length <= LONGEST_SUBJECT ? sub : `sha256 ${sha256(sub)}`;
      return `jwt:${issuer.issuer} ${subject}`;
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw new Problem('unauthenticated', `the token is not valid: ${oneLine(messageOf(error))}`, 'Authorization');
    }
  }

  /** A caller whose token cannot be checked is not told that it is wrong, or its client would log in again. */
  #keysOf(issuer: Issuer): JWTVerifyGetKey {
    return async (header, token) => {
      try {
        return await (await this.#keySet(issuer))(header, token);
      } catch (error) {
        const ofTheToken = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
        if (ofTheToken.some((kind) => error instanceof kind)) throw error;
        throw new Problem('unavailable', `the keys of ${issuer.issuer} cannot be had: ${oneLine(withCause(error))}`);
      }
    };
  }

  #keySet(issuer: Issuer): Promise<JWTVerifyGetKey> {
    let keys = this.#keys.get(issuer);
    if (keys) return keys;
    keys = jwksUrlOf(issuer).then((url) => createRemoteJWKSet(new URL(url), { timeoutDuration: FETCH_MS }));
    keys.catch(() => setTimeout(() => this.#keys.delete(issuer), RETRY_MS).unref());
    this.#keys.set(issuer, keys);
    return keys;
  }
}

async function jwksUrlOf({ issuer, jwksUrl }: Issuer): Promise<string> {
  if (jwksUrl) return jwksUrl;
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  for (const place of [`${path}/.well-known/openid-configuration`, `/.well-known/oauth-authorization-server${path}`]) {
    const response = await fetch(origin + place, { signal: AbortSignal.timeout(FETCH_MS), redirect: 'error' });
    const metadata = objectOf((await response.json().catch(() => null)) as Json);
    if (metadata.issuer === issuer && typeof metadata.jwks_uri === 'string') return metadata.jwks_uri;
  }
  throw new Error('it publishes no metadata under that name. Check the issuer, or give its jwksUrl');
}
