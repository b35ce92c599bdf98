"""What a study asks for, from flags, a TOML file or Python."""
