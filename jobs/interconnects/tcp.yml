summary: TCP over the fastest Ethernet interface
transport: tcp
