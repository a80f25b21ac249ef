// The suite starts this for each scenario. It hands the scenario to the test, where an agent plays it.
const [, , playUrl, serverUrl] = process.argv;
const { MCP_CONFORMANCE_SCENARIO: name, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;

await fetch(playUrl, { method: 'POST', body: JSON.stringify({ ...JSON.parse(context), name, serverUrl }) });
