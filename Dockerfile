FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack --pack-destination /tmp

FROM node:24-bookworm-slim
# The harnesses to bake in, as npm packages. With none, agents are answered through a model API.
ARG HARNESSES=""

RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
RUN --mount=from=build,source=/tmp,target=/packed \
  npm install --global /packed/retinue-*.tgz $HARNESSES \
  && npm cache clean --force \
  && install -d -o node -g node /project

USER node
WORKDIR /project
VOLUME /project
ENV RETINUE_HOST=0.0.0.0
EXPOSE 4440
ENTRYPOINT ["tini", "--", "retinue"]
CMD ["start"]
