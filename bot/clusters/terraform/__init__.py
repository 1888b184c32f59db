"""The node pools of Terraform and OpenTofu, from a state or from code."""
