"""A supervisor between policy and world: the policy only proposes, and it alone acts."""
