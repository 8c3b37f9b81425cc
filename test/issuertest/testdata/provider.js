// An OpenID Connect provider for tests. It prints its address, and ends when its standard input does.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** @returns {object} a private JWK */
function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

/**
 * @param {string} issuer
 * @param {object[]} keys all are published, and the first signs
 * @returns {import("node:http").RequestListener}
 */
function provider(issuer, keys) {
  const clients = ["pipeline", "stranger"].map((id) => ({
    client_id: id,
    client_secret: "secret",
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  }));
  return new Provider(issuer, {
    clients,
    jwks: { keys },
    ttl: { ClientCredentials: (ctx) => Number(ctx.get("x-lifetime") || 600) },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (ctx, audience) => ({
          audience,
          scope: ctx.oidc.params.scope ?? "",
          accessTokenFormat: "jwt",
          jwt: { sign: { alg: "RS256", kid: keys[0].kid } },
        }),
      },
    },
  }).callback();
}

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  let keys = [newKey()];
  let serve = provider(issuer, keys);
  server.on("request", (request, response) => {
    if (request.url === "/test/rotate") keys = [newKey(), ...keys];
    else if (request.url === "/test/retire") keys = [keys[0]];
    else return serve(request, response);
    serve = provider(issuer, keys);
    response.end("{}");
  });
  console.log(issuer);
});
process.stdin.on("end", () => process.exit()).resume();
