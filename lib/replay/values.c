#include "replay/values.h"

void values_put_arguments(Bytes signature, Bytes values, Buffer *out)
{
}

void values_put_result(Bytes signature, Bytes values, Buffer *out)
{
}
