// Serves a strategy, an object with describe(options) and check(request), to the Skeg
// operator. It follows docs/protocol.md step by step, and suits any strategy.
'use strict';

const { KeyObject, webcrypto } = require('node:crypto');
const path = require('node:path');
const { promisify } = require('node:util');
const grpc = require('@grpc/grpc-js');
const protoLoader = require('@grpc/proto-loader');
const x509 = require('@peculiar/x509');

const PROTOCOL_VERSION = 1;
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

async function serve(strategy) {
  if (process.env.SKEG_PLUGIN !== 'strategy') {
    console.error(`This is a drift strategy, which the Skeg operator starts. To try it, run:\n  skeg strategy test ${process.argv[1]}`);
    process.exit(1);
  }
  // The operator holds the other end of standard input for as long as it lives.
  process.stdin.on('end', () => process.exit(0)).resume();

  const definition = protoLoader.loadSync(path.join(__dirname, 'strategy.proto'), { defaults: true });
  const server = new grpc.Server({ 'grpc.max_receive_message_length': MAX_MESSAGE_BYTES });
  server.addService(definition['skeg.strategy.v1.Strategy'], {
    Describe: ({ request }, reply) => reply(null, orError(() => strategy.describe(decode(request.options) ?? {}))),
    Check: ({ request }, reply) => reply(null, { answers: request.requests.map((one) => orError(() => check(strategy, one))) }),
  });

  // Each side trusts exactly the other's self-signed certificate.
  const { certificate, key } = await selfSign();
  const credentials = grpc.ServerCredentials.createSsl(
    Buffer.from(process.env.PLUGIN_CLIENT_CERT),
    [{ cert_chain: Buffer.from(certificate.toString('pem')), private_key: Buffer.from(key) }],
    true,
  );
  const socket = path.join(process.env.PLUGIN_UNIX_SOCKET_DIR, 'socket');
  await promisify(server.bindAsync).call(server, `unix:${socket}`, credentials);

  const unpadded = certificate.toString('base64').replace(/=+$/, '');
  console.log(`1|${PROTOCOL_VERSION}|unix|${socket}|grpc|${unpadded}`);
}

async function selfSign() {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: 'CN=localhost',
    notBefore: new Date(Date.now() - 60_000),
    signingAlgorithm: algorithm,
    keys,
    extensions: [new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: 'localhost' }])],
  }, webcrypto);
  return { certificate, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) };
}

function check(strategy, request) {
  const answer = strategy.check({
    ...request,
    options: decode(request.options) ?? {},
    desired: decode(request.desired),
    live: decode(request.live),
    candidate: decode(request.candidate) ?? decode(request.desired),
    schema: decode(request.schema),
    dryRuns: request.dryRuns.map(({ result, rejection }) => ({ result: decode(result), rejection })),
  });
  return { ...answer, object: answer.object && Buffer.from(JSON.stringify(answer.object)) };
}

// orError keeps one object's trouble from failing the call, which would end the program.
function orError(action) {
  try {
    return action();
  } catch (error) {
    return { error: error?.message || 'failed' };
  }
}

function decode(bytes) {
  return bytes.length === 0 ? undefined : JSON.parse(bytes.toString(), refuseRounding);
}

// A number in JavaScript has 53 bits. Writing back a rounded one would corrupt the object.
function refuseRounding(key, value) {
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new Error(`the field "${key}" holds an integer that is too large for this strategy`);
  }
  return value;
}

module.exports = { serve };
