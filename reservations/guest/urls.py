from django.urls import path

from reservations.guest.views import bookings, hotels

app_name = "guest"
urlpatterns = [
    path("hotels/<slug:slug>/", hotels.hotel_page, name="hotel"),
    path("booking/<slug:token>/", bookings.status, name="booking"),
]
