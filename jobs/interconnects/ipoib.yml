summary: TCP over InfiniBand
transport: tcp
kind: ipoib
