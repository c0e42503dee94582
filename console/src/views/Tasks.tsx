import { useQuery } from "@tanstack/react-query";
import { graphql } from "../api/graphql";
import { queryFor } from "../api/hooks";
import { words } from "../ui/format";
import { Bar, Card } from "../ui/layout";
import { Failure } from "../ui/states";

const TasksQuery = graphql(`query Tasks { tasks { id kind total done } }`);
const POLL_MILLISECONDS = 2000;

/** Work that is too large for one commit, while there is any. Asking for it leaves no receipt. */
export function Tasks() {
  const { data, error, refetch } = useQuery({
    ...queryFor(TasksQuery, {}),
    refetchInterval: (query) => (query.state.data?.tasks.length ? POLL_MILLISECONDS : false),
  });
  if (error) return <Failure error={error} retry={refetch} />;
  if (!data?.tasks.length) return null;
  return (
    <Card title="Unfinished tasks">
      <div className="bars tasks">
        {data.tasks.map(({ id, kind, total, done }) => (
          <Bar
            key={id}
            label={words(kind)}
            tone="ACCENT"
            share={total ? done / total : 0}
            value={total ? `${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "Starting"}
          />
        ))}
      </div>
    </Card>
  );
}
