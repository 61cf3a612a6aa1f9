/* The endpoint for libstoa: the socket in the data folder, and clients that came to the native protocol's ports. */
#pragma once

#include "actors/gateway/peer.h"

/* Whether a connection that starts with these bytes, of which there is at least one, is libstoa's. */
bool library_recognises(Str first_bytes);
/* Takes the peer over, with what has been read from it. Nothing may have been sent. Call it before this
 * endpoint's advance() in the loop's turn. */
void library_adopt(Peer *peer, Str first_bytes);
