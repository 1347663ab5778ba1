(** The distance between a gadget and its function, on one piece: [is_within].

    A Taylor model of exp or ln costs several times that of a polynomial. So where there are many
    pieces, the function is compared with a polynomial once, and each piece with that proxy. *)

From Coq Require Import QArith Reals List Lra Bool.
From Lemmaformer Require Import Fractions Programs Enclosures TaylorModels.
Import ListNotations.
Open Scope R_scope.

(** A polynomial in (u - centre) / radius. *)
Record proxy := Proxy { served : span; centre : Q; radius : Q; proxy_coefficients : list Q }.

Definition proxy_program (p : proxy) : program :=
  PPolynomial (proxy_coefficients p) (PMul (PNum (/ radius p)) (p_shift (- centre p) (PVar 0))).

Section OneFunction.
  Variables (bits : positive) (f : program) (proxies : list proxy) (proxy_error : Q).

  Definition is_close (degree : nat) (a b : program) (E : Q) (s : span) : bool :=
    small bits degree 200 (PAdd a (p_neg b)) (Span (- E) E) s.

  Lemma is_close_result degree a b E s u : is_close degree a b E s = true -> within s u ->
    close (result [u] a) (result [u] b) (Q2R E).
  Proof.
    unfold is_close. generalize 200%nat. intros depth C S.
    generalize (small_within _ _ _ _ _ _ _ C S). unfold within, close.
    cbn [low high]. results. lra.
  Qed.

  Definition proxies_serve : bool :=
    forallb (fun p => is_close 9 (proxy_program p) f proxy_error (served p)) proxies.

  Definition is_within (degree : nat) (g : program) (E : Q) (s : span) : bool :=
    match find (fun p => subset s (served p)) proxies with
    | Some p => is_close 2 g (proxy_program p) (qsub E proxy_error) s
    | None => is_close degree g f E s
    end.

  Theorem is_within_result degree g E s u : proxies_serve = true ->
    is_within degree g E s = true -> within s u -> close (result [u] g) (result [u] f) (Q2R E).
  Proof.
    unfold is_within, proxies_serve. intros Serve.
    destruct find as [p|] eqn:F; [|apply is_close_result].
    apply find_some in F as [P%(proj1 (forallb_forall _ _) Serve) Inside]. intros C S.
    generalize (is_close_result _ _ _ _ _ _ C S).
    generalize (is_close_result _ _ _ _ _ _ P (within_subset _ _ _ Inside S)).
    unfold close. to_reals. lra.
  Qed.
End OneFunction.
