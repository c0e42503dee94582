import { Fragment, type ReactNode } from "react";
import { useLocation } from "react-router";
import { Activity } from "../audit/Activity";
import { BeliefChanges, KnownTo, SourceImpact, SubjectReads, WEAKNESSES, WeakBeliefs } from "../audit/answers";
import { PeriodFields, TimeField } from "../audit/asking";
import { useViewer } from "../shell/viewer";
import { only, useAddress } from "../ui/address";
import { AddressForm, Choice, Field } from "../ui/forms";
import { Empty } from "../ui/states";
import { AUDITORS_ONLY, AuditPage } from "./Audit";
import { UnknownSubject } from "./UnknownSubject";

interface Question {
  text: string;
  fields: ReactNode;
  /** Nothing until all that it needs has been given. */
  answer: ReactNode;
}

function useQuestions(): Record<string, Question> {
  const address = useAddress();
  const [agent, source, subject] = ["agent", "source", "subject"].map(address.get);
  const typed = (name: string) => ({ name, defaultValue: address.get(name) });
  const agents = <Choice label="Agent" none="Choose" required names={useViewer().agents} {...typed("agent")} />;
  return {
    known: {
      text: "What did an agent know at some time, or in one run?",
      fields: (
        <>
          {agents}
          <TimeField label="By" name="at" />
          <Field label="Run or session" placeholder="Any" {...typed("run")} />
        </>
      ),
      answer: agent && <KnownTo agent={agent} at={address.get("at")} run={address.get("run")} />,
    },
    source: {
      text: "What rests on a source or a site, and who read it?",
      fields: (
        <>
          <div className="broad">
            <Field
              label="Source"
              placeholder="A citation, or a site such as example.com"
              required
              {...typed("source")}
            />
          </div>
          <Field label="Any page of its site" name="site" type="checkbox" defaultChecked={!!address.get("site")} />
        </>
      ),
      answer: source && <SourceImpact source={source} wholeSite={!!address.get("site")} />,
    },
    subject: {
      text: "Who read anything about a subject?",
      fields: (
        <>
          <Field label="Subject" required {...typed("subject")} />
          <PeriodFields />
        </>
      ),
      answer: subject && (
        <>
          <UnknownSubject subject={subject} />
          <SubjectReads subject={subject} />
        </>
      ),
    },
    weak: {
      text: "Which shared beliefs have little behind them?",
      fields: <Choice label="Weakness" none="Any" values={WEAKNESSES} {...typed("weakness")} />,
      answer: <WeakBeliefs weaknesses={only(address.oneOf("weakness", WEAKNESSES))} />,
    },
    changes: {
      text: "What changed in what the crew believes?",
      fields: <PeriodFields />,
      answer: <BeliefChanges />,
    },
    activity: {
      text: "What did an agent do and read?",
      fields: (
        <>
          {agents}
          <PeriodFields />
        </>
      ),
      answer: agent && <Activity agent={agent} />,
    },
  };
}

export function Questions() {
  return <AuditPage>{useViewer().audits ? <Inquiry /> : <Empty>{AUDITORS_ONLY}</Empty>}</AuditPage>;
}

function Inquiry() {
  const address = useAddress();
  const questions = useQuestions();
  const name = address.oneOf("question", Object.keys(questions)) ?? "known";

  return (
    <>
      <AddressForm>
        <Choice label="Question" value={name} onChange={(event) => address.set({ question: event.target.value })}>
          {Object.entries(questions).map(([value, { text }]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </Choice>
        <div key={address.search.toString()} className="filters">
          {questions[name]?.fields}
          <div>
            <button type="submit" className="primary">
              Ask
            </button>
          </div>
        </div>
      </AddressForm>
      {/* Asking again mounts it anew, which fetches a fresh answer and hides private text. */}
      <Fragment key={useLocation().key}>{questions[name]?.answer}</Fragment>
    </>
  );
}
