"""The questions that an inquiry starts from: an agent, a time, a source or a subject."""
