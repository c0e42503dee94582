import assert from "node:assert/strict";
import { test } from "node:test";
import { Crewmind } from "crewmind-client";
import { newAgent, newKey, unreachable, written } from "./crew.ts";

test("a memory is observed, revised, shared and retracted", async () => {
  const [ada, bob] = [await newAgent(), await newAgent()];
  const session = await ada.startSession();
  const turn = { content: "Deploys stop on Friday.", occurredAt: new Date("2025-03-14T09:00:00Z") };
  const [observed] = await ada.observe([turn], { sessionId: session.id });
  assert.ok(observed && (await ada.endSession(session.id)).endedAt);
  assert.equal(Date.parse(observed.memory.occurredAt), turn.occurredAt.getTime());

  const note = await ada.remember("Invoices go out on Monday.");
  const revised = await ada.revise(note.id, "Invoices go out on Tuesday.");
  assert.equal((await ada.promote(revised.id)).status, "ACCEPTED");
  assert.match((await bob.context("When do invoices go out?")).text, /Tuesday/);
  await ada.retract(revised.id, "Misheard.");
  assert.deepEqual((await bob.recall("When do invoices go out?")).hits, []);
});

test("a subject and a run may be in any script, and confine the client", async () => {
  const ada = await newAgent();
  for (const subject of ["José", "李雷", "UTF-8''kim", "O'Neil (né) 100%"]) {
    const confined = ada.forSubject(subject).inRun(`会話 ${subject}`);
    assert.equal((await confined.remember(`About ${subject}.`)).subject, subject);
    assert.deepEqual(await written(confined), [`About ${subject}.`]);
  }
  for (const missing of [undefined, "", " kim"]) {
    assert.throws(() => ada.forSubject(missing as string), { code: "INVALID_INPUT" });
  }
});

test("a write whose answer is lost is sent again, and stored once", async () => {
  let sent = 0;
  const ada = await newAgent({
    async fetch(...request) {
      const response = await fetch(...request);
      await response.clone().text();
      return ++sent <= 2 ? new Response("<h1>Bad Gateway</h1>", { status: 502 }) : response;
    },
  });
  await ada.remember("Only once.");
  assert.equal(sent, 3);
  assert.deepEqual(await written(ada), ["Only once."]);
});

test("an error has the server's code, and a missing key is not the environment's", async () => {
  await assert.rejects((await newAgent()).remember(" "), { code: "INVALID_INPUT", message: /must not be empty/ });
  await assert.rejects(new Crewmind({ key: "wrong" }).recall("x"), { code: "UNAUTHENTICATED" });
  await assert.rejects(new Crewmind({ key: "wrong" }).changes({ after: "0" }).next(), { code: "UNAUTHENTICATED" });
  await assert.rejects(new Crewmind().changes({ after: "no cursor" }).next(), { code: "INVALID_INPUT" });
  await assert.rejects(new Crewmind({ fetch: unreachable, retries: 0 }).recall("x"), { code: "UNAVAILABLE" });
  assert.throws(() => new Crewmind({ key: undefined }), { code: "UNAUTHENTICATED" });
  // @ts-expect-error The schema has no such kind.
  await assert.rejects(new Crewmind().remember("x", { kind: "DREAM" }), { code: "INVALID_INPUT" });
});

test("the change feed survives a dropped socket with no gap or repeat, and ends when it is told", async () => {
  const sockets: WebSocket[] = [];
  class Watched extends WebSocket {
    constructor(...address: ConstructorParameters<typeof WebSocket>) {
      super(...address);
      sockets.push(this);
    }
  }
  const ada = new Crewmind({ key: await newKey(), webSocket: Watched }).forSubject("李雷");
  const stop = new AbortController();
  const feed = ada.changes({ after: await ada.changeCursor(), actions: ["MEMORY_WRITTEN"], signal: stop.signal });
  const next = async () => (await feed.next()).value?.memory?.content;
  await ada.remember("One.");
  assert.equal(await next(), "One.");
  sockets[0]?.close(4000);
  await ada.rememberAll([{ content: "Two." }, { content: "Three." }]);
  assert.deepEqual([await next(), await next(), sockets.length], ["Two.", "Three.", 2]);
  const waiting = feed.next();
  stop.abort();
  assert.equal((await waiting).done, true);
});

test("facts are stated and read, and one is retracted or forgotten without the rest", async () => {
  const kim = (await newAgent()).forSubject("kim");
  const stated = await kim.remember("Noor owns billing.", {
    facts: [{ head: "Noor", relation: "OWNS", tail: "billing" }],
  });
  const [fact] = (await kim.facts(stated.id)) ?? [];
  assert.deepEqual([fact?.head?.name, fact?.relation, fact?.tail?.name], ["Noor", "OWNS", "billing"]);

  const [seen] = await kim.observe([{ content: "I live in Leeds. I prefer tea. I am allergic to peanuts." }]);
  assert.equal(seen?.asksToForget, false);
  const profile = () => kim.profile({ subject: "kim" });
  const idOf = async (word: string) => (await profile()).find((line) => line.text.includes(word))?.fact.id ?? "";
  await kim.retractFact(await idOf("Leeds"), "A mistake.");
  await kim.forgetFact(await idOf("tea"));
  assert.deepEqual(
    (await profile()).map((line) => line.text),
    ["I am allergic to peanuts."],
  );
});

test("an entity has what holds, what held, and the memory behind each", async () => {
  const ada = await newAgent();
  const fact = { head: "kiln", relation: "DEPENDS_ON", tail: "flue" };
  const said = await ada.remember("kiln needs flue", { facts: [fact], occurredAt: new Date("2025-03-14") });
  await ada.remember("kiln does without flue", { facts: [{ ...fact, ended: true }] });
  const [former] = (await ada.entity("Flue"))?.formerFacts ?? [];
  assert.deepEqual([former?.memory.id, former?.head?.name, Boolean(former?.validUntil)], [said.id, "kiln", true]);
  assert.equal((await ada.entity("flue", { at: new Date("2025-04-01") }))?.facts[0]?.id, former?.id);
  assert.equal(await ada.entity("forge"), null);
});
