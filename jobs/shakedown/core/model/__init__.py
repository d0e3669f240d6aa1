"""The types of the site, the plan and the evidence, as the JSON that is stored and sent to the nodes.

A type named XDict is what the pydantic model X of `shakedown.spec` gives once it has checked a file and filled in
the defaults. The models say what each key means, and a test holds the two equal. Nodes have no pydantic.
"""
