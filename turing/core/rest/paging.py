from typing import Any

from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size = 50
    page_size_query_param = "pageSize"
    max_page_size = 1000

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        # DRF writes `nullable`, which OpenAPI 3.1 no longer has.
        paged = super().get_paginated_response_schema(schema)
        link = {"type": ["string", "null"], "format": "uri"}
        paged["properties"] |= {"next": link, "previous": link}
        return paged
