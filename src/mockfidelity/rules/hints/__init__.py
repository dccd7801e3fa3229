"""What the rules' hints share. A hint says what to change so that a finding goes away for the right reason."""
