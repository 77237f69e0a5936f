uint8 id
Node[] anchors
