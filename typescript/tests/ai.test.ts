import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, isStepCount, streamText, wrapLanguageModel } from "ai";
import { Crewmind } from "crewmind-client";
import { type MiddlewareOptions, memoryMiddleware, memoryTools } from "crewmind-client/ai";
import { newAgent, unreachable, written } from "./crew.ts";
import { instructions, scripted } from "./model.ts";

const remembering = (client: Crewmind, model = scripted(), options: MiddlewareOptions = {}) =>
  wrapLanguageModel({ model, middleware: memoryMiddleware(client, options) });

test("what one user said reaches their later prompts, streamed or not, and nobody else's", async () => {
  const [app, spy] = [await newAgent(), scripted()];
  const [dana, lee] = [app.forSubject("dana"), app.forSubject("lee")];
  await generateText({ model: remembering(dana), prompt: "I am vegetarian." });
  const question = { instructions: "Be brief.", prompt: "What is my diet?" };
  assert.equal(await streamText({ model: remembering(dana, spy), ...question }).text, "You are vegetarian.");
  assert.equal(instructions(spy.doStreamCalls[0]?.prompt)[0], "Be brief.");
  assert.equal((await generateText({ model: remembering(lee), ...question })).text, "I do not know.");
  assert.deepEqual(await written(dana), [
    "user: I am vegetarian.",
    "assistant: Noted.",
    "user: What is my diet?",
    "assistant: You are vegetarian.",
  ]);
});

test("a tool loop over a history stores each new turn once, in the run's session", async () => {
  const chat = (await newAgent()).forSubject("dana").inRun("chat-1");
  await generateText({
    model: remembering(chat),
    tools: await memoryTools(chat),
    stopWhen: isStepCount(3),
    messages: [
      { role: "user", content: "Said before." },
      { role: "assistant", content: "Answered before." },
      { role: "user", content: "Note that the oven is broken." },
    ],
  });
  assert.deepEqual(await written(chat), [
    "user: Note that the oven is broken.",
    "the oven is broken.",
    "assistant: Noted.",
  ]);
  assert.deepEqual(await chat.graphql('{ session(externalId: "chat-1") { turns { nodes { role } } } }'), {
    session: { turns: { nodes: [{ role: "USER" }, { role: "ASSISTANT" }] } },
  });
});

test("a refused tool call is explained to the model, and erasure is offered only if asked for", async () => {
  const ada = await newAgent();
  const [tools, model] = [await memoryTools(ada), scripted()];
  await generateText({ model, tools, stopWhen: isStepCount(2), prompt: "Note that" });
  assert.match(JSON.stringify(model.doGenerateCalls[1]?.prompt.at(-1)), /error-text.*INVALID_INPUT/);
  assert.ok(!("erase_memory" in tools) && "erase_memory" in (await memoryTools(ada, { erasure: true })));
});

test("a model is told when what it was given has been retracted", async () => {
  const [ada, spy] = [await newAgent(), scripted()];
  const belief = await ada.remember("The bridge is closed.");
  await generateText({ model: remembering(ada, spy), prompt: "Can I cross the bridge?" });
  await ada.retract(belief.id, "It was a hoax.");
  await generateText({ model: remembering(ada, spy), prompt: "Can I cross the bridge?" });
  assert.match(instructions(spy.doGenerateCalls[1]?.prompt).join(), /It was a hoax/);
});

test("the model answers while memory is down, and not with a wrong key", async () => {
  const faults: unknown[] = [];
  const down = new Crewmind({ fetch: unreachable, retries: 0 });
  const model = remembering(down, scripted(), { onError: (error) => faults.push(error) });
  assert.equal((await generateText({ model, prompt: "Hello." })).text, "Noted.");
  assert.equal(faults.length, 2);
  assert.equal(await streamText({ model, prompt: "Hello." }).text, "Noted.");
  const refused = generateText({ model: remembering(new Crewmind({ key: "wrong" })), prompt: "Hello." });
  await assert.rejects(refused, { code: "UNAUTHENTICATED" });
});
