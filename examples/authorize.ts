// Asks Remit's daemon about a tool call, as a platform would before it runs one.
//
//   export REMIT_TOKEN=$(remit daemon token)
//   node examples/authorize.ts dev Bash '{"command": "cat .env"}'    # Node 22.18 or later

type Verdict = "allow" | "ask" | "deny" | "would-deny";

interface Answer {
  decision: boolean;
  context: { verdict: Verdict; id?: string; reason?: string; error?: { message: string } };
}

async function authorize(agent: string, tool: string, input: object, cwd: string): Promise<Answer> {
  const response = await fetch(`${process.env.REMIT_URL ?? "http://127.0.0.1:4224"}/access/v1/evaluation`, {
    method: "POST",
    headers: { Authorization: `Bearer ${process.env.REMIT_TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify({
      subject: { type: "agent", id: agent },
      action: { name: "use" },
      resource: { type: "tool", id: tool, properties: { ...input, cwd } },
    }),
  });
  // With no decision, the call must not run.
  if (!response.ok) throw new Error(`Remit answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as Answer;
}

const [agent, tool, input] = process.argv.slice(2);
authorize(agent, tool, JSON.parse(input), process.cwd()).then(({ decision, context }) => {
  console.log(context.verdict, context.error?.message ?? context.reason ?? "");
  if (context.verdict === "ask") console.log(`To let it through: remit approve ${context.id} --once`);
  process.exitCode = decision ? 0 : 1;
});
