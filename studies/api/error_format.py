"""The one error format: a code for programs, a sentence for people, and what is wrong with which field."""

import pydantic


class Error(pydantic.BaseModel):
    code: str = pydantic.Field(examples=["invalid"])
    detail: str
    fields: dict[str, str] = pydantic.Field(description="The cause for each faulty field, where any is to blame.")
