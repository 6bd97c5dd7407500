"""The RUN and CHECK lines of lit tests."""
