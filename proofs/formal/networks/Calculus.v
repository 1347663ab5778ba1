(** Rules for derivatives, the mean value theorem, and polynomials with rational coefficients. *)

From Coq Require Import QArith Reals List Lra.
From Lemmaformer Require Import Fractions.
Import ListNotations.
Open Scope R_scope.

(** * Derivatives. The library's rules are restated so that [apply] finds the functions. *)

Notation has_slope := derivable_pt_lim.

Lemma slope_equal f x a b : has_slope f x a -> a = b -> has_slope f x b.
Proof. now intros H <-. Qed.

Lemma constant_rule c x : has_slope (fun _ => c) x 0.
Proof. apply derivable_pt_lim_const. Qed.

Lemma identity_rule x : has_slope (fun t => t) x 1.
Proof. apply derivable_pt_lim_id. Qed.

Lemma sum_rule f g x a b :
  has_slope f x a -> has_slope g x b -> has_slope (fun t => f t + g t) x (a + b).
Proof. apply derivable_pt_lim_plus. Qed.

Lemma product_rule f g x a b :
  has_slope f x a -> has_slope g x b -> has_slope (fun t => f t * g t) x (a * g x + f x * b).
Proof. apply derivable_pt_lim_mult. Qed.

Lemma chain_rule g f x a b :
  has_slope f x a -> has_slope g (f x) b -> has_slope (fun t => g (f t)) x (b * a).
Proof. apply derivable_pt_lim_comp. Qed.

Definition is_between (a b t : R) : Prop := a <= t <= b \/ b <= t <= a.

Lemma mean_value f slope c y : (forall t, is_between c y t -> has_slope f t (slope t)) ->
  exists t, is_between c y t /\ f y = f c + slope t * (y - c).
Proof.
  unfold is_between. intros D. destruct (Rtotal_order c y) as [L|[<-|L]].
  - destruct (MVT_cor2 f slope c y L) as (t & E & T); [auto|]. exists t. lra.
  - exists c. lra.
  - destruct (MVT_cor2 f slope y c L) as (t & E & T); [auto|]. exists t. lra.
Qed.

(** * Polynomials, as lists of coefficients *)

(** The constant coefficient comes first. *)
Fixpoint horner (p : list Q) (x : R) : R :=
  match p with [] => 0 | c :: rest => Q2R c + x * horner rest x end.

(** w p + q. *)
Fixpoint poly_plus (w : Q) (p q : list Q) : list Q :=
  match p with
  | [] => q
  | a :: p' => qadd (w * a) (hd 0%Q q) :: poly_plus w p' (tl q)
  end.

Fixpoint poly_times (p q : list Q) : list Q :=
  match p with [] => [] | a :: p' => poly_plus a q (0%Q :: poly_times p' q) end.

Fixpoint derivative (p : list Q) : list Q :=
  match p with [] | [_] => [] | _ :: rest => poly_plus 1 rest (0%Q :: derivative rest) end.

Lemma horner_plus w x p : forall q, horner (poly_plus w p q) x = Q2R w * horner p x + horner q x.
Proof.
  induction p as [|a p IH]; intros q; cbn [poly_plus horner]; [lra|]. rewrite IH.
  destruct q; cbn [hd tl horner]; to_reals; lra.
Qed.

Lemma horner_times p q x : horner (poly_times p q) x = horner p x * horner q x.
Proof.
  induction p as [|a p IH]; cbn [poly_times horner]; [lra|].
  rewrite horner_plus. cbn [horner]. rewrite IH. to_reals. lra.
Qed.

Lemma horner_derivative p x : derivable_pt_lim (horner p) x (horner (derivative p) x).
Proof.
  induction p as [|a p IH]; [apply (derivable_pt_lim_const 0)|].
  replace (horner (derivative (a :: p)) x)
    with (0 + (1 * horner p x + x * horner (derivative p) x)).
  - apply sum_rule, product_rule, IH; [apply constant_rule|apply identity_rule].
  - destruct p as [|b p]; [simpl; lra|].
    change (derivative (a :: b :: p)) with (poly_plus 1 (b :: p) (0%Q :: derivative (b :: p))).
    rewrite horner_plus. cbn [horner]. to_reals. lra.
Qed.
