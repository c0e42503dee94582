/** CREWMIND_KEY is an admin's. Each test makes agents of its own. */

import { Crewmind, type Options } from "crewmind-client";

export async function newKey(): Promise<string> {
  const mutation = "mutation($name: String!) { createAgent(name: $name) { key } }";
  const made = await new Crewmind().graphql<{ createAgent: { key: string } }>(mutation, { name: crypto.randomUUID() });
  return made.createAgent.key;
}

export const newAgent = async (options: Options = {}) => new Crewmind({ key: await newKey(), ...options });

/** What the agent has written in its private space, oldest first. */
export async function written(client: Crewmind): Promise<string[]> {
  const query = '{ memories(filter: {spaces: ["private"]}) { nodes { speaker content } } }';
  const { memories } = await client.graphql<{ memories: { nodes: { speaker?: string; content: string }[] } }>(query);
  return memories.nodes.map(({ speaker, content }) => (speaker ? `${speaker}: ${content}` : content));
}

export const unreachable: typeof fetch = () => Promise.reject(new TypeError("fetch failed"));
