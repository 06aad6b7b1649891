"""The probes. They are pure: none sees a model, a file or a clock."""
