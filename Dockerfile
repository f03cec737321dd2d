ARG NODE_VERSION=24

# Use the full Node image, because its compiler is needed when SQLite's prebuilt binary cannot be downloaded.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
# Keep only the compiled binary and the JavaScript wrapper from the better-sqlite3 package.
RUN mkdir -p out/app out/data \
  && mv package.json LICENSE bin dist docs node_modules out/app \
  && cd out/app/node_modules/better-sqlite3 \
  && rm -rf deps src \
  && find build ! -type d ! -path build/Release/better_sqlite3.node -delete

FROM node:${NODE_VERSION}-bookworm-slim
COPY --from=build /src/out/app /app
COPY --from=build --chown=1000:1000 /src/out/data /data
ENV TAGTRAIL_DATA_DIR=/data
# The user is numeric so that Kubernetes can verify that the container does not run as root.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["node", "/app/bin/tagtrail.js"]
CMD ["serve", "--host=::", "--auth=token"]
