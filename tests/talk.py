"""A user's talk with an assistant, and the profile that comes of it."""


def say(agent, *turns, subject="kim", **arguments):
    """Each turn is a call of its own. A text is the user's, and a pair names its speaker."""
    found = []
    for turn in turns:
        speaker, content = ("user", turn) if isinstance(turn, str) else turn
        given = [{"speaker": speaker, "content": content}]
        found += agent.call("observe", "asksToForget memory { id }", turns=given, subject=subject, **arguments)
    return found


def lines(agent, subject="kim"):
    return agent.call("profile", "text category fact { id correctedBy } memory { id }", subject=subject)


def profile(agent, subject="kim"):
    return sorted(line["text"] for line in lines(agent, subject))


def line_with(agent, word, subject="kim"):
    return next(line for line in lines(agent, subject) if word in line["text"])
