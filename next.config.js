/** @type {import('next').NextConfig} */
const config = {
  output: 'standalone',
  outputFileTracingRoot: import.meta.dirname,
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
  // `npm test` checks types; a first start should not wait for that.
  typescript: { ignoreBuildErrors: true },
};

export default config;
