"""Prints an MCAP file's messages as JSON, read through its index with every checksum checked."""
import json
import sys

from mcap.reader import make_reader

with open(sys.argv[1], "rb") as file:
    reader = make_reader(file, validate_crcs=True)
    summary = reader.get_summary()
    messages = [
        {
            "topic": channel.topic,
            "schema": schema.name,
            "encodings": [schema.encoding, channel.message_encoding],
            "milliseconds": message.log_time // 1_000_000,
            "body": json.loads(message.data),
        }
        for schema, channel, message in reader.iter_messages()
    ]
    schemas = {schema.name: json.loads(schema.data) for schema in summary.schemas.values()}
    json.dump({"count": summary.statistics.message_count, "schemas": schemas, "messages": messages}, sys.stdout)
